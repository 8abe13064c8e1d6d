from decimal import Decimal

import pytest

from receipt_tui.errors import BadInput
from receipt_tui.receipt.amounts import exceeds, money_in, parse_amount, recipient_in, total


@pytest.mark.parametrize(
    ("text", "money"),
    [
        ("refunded 118.00 MXN to C-1", ["118.00 MXN"]),
        ("paid ZAR 40, then 12 eur", ["ZAR 40", "12 eur"]),
        ("sent R$ 1 200,50 and ₹90", ["R$ 1200,50", "₹90"]),
        ("退款300元", ["300元"]),
        ("charged 20 dollars", ["20 dollars"]),
        ("paid 5 TRY", ["5 TRY"]),
        ("the TOP 10 on PHP 8, 3 all told, v2 EUR", []),
    ],
)
def test_money_is_found_in_any_currency(text, money):
    assert money_in(text) == money


@pytest.mark.parametrize(
    ("written", "value", "unit"),
    [
        ("1,000 AED", "1000", "AED"),
        ("$2,500", "2500", "USD"),
        ("1.500 CLP", "1500", "CLP"),
        ("₹1,50,000", "150000", "INR"),
        ("CHF 1'200.50", "1200.5", "CHF"),
        ("12 000 kr", "12000", "KR"),
        ("$1.5k", "1500", "USD"),
        ("1,5K EUR", "1500", "EUR"),
        ("£2M", "2000000", "GBP"),
        ("$3 million", "3000000", "USD"),
        ("1.2 billion dollars", "1200000000", "USD"),
        ("₹2 lakh", "200000", "INR"),
        ("300万元", "3000000", "CNY"),
        ("5 MXN", "5", "MXN"),
        ("5MMK", "5", "MMK"),
    ],
)
def test_thousands_and_scales_are_read_alone_and_in_a_sentence(written, value, unit):
    [found] = money_in(f"Refunded {written}, to K-1.")
    assert parse_amount(found) == parse_amount(written) == (Decimal(value), unit)


@pytest.mark.parametrize("written", ["1,250 KWD", "1,250 BTC", "$1.250", "1,250 rows", "1000,000 EUR"])
def test_three_digits_that_may_be_a_fraction_are_refused(written):
    with pytest.raises(BadInput, match="thousands or a fraction"):
        parse_amount(written)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("18.00 EUR", "18", "EUR"),
        ("€18,50", "18.5", "EUR"),
        ("usd 1,234.50", "1234.5", "USD"),
        ("1.234,50 €", "1234.5", "EUR"),
        ("0.125 BTC", "0.125", "BTC"),
        ("40  rows", "40", "ROWS"),
    ],
)
def test_amounts_are_read_as_people_write_them(text, value, unit):
    assert parse_amount(text) == (Decimal(value), unit)


@pytest.mark.parametrize(
    "text", ["1,000", "1.000 EUR", "1000,000", "-5", "1e3", "NaN", "$5 EUR", "1,2,3", "٥", ""]
)
def test_an_amount_with_no_sure_reading_is_refused(text):
    with pytest.raises(BadInput):
        parse_amount(text)


def test_only_money_has_a_scale():
    assert money_in("a $5 M-Pesa fee, 10k rows and 5m of waiting") == ["$5"]
    assert (parse_amount("5m"), parse_amount("5 mm")) == ((5, "M"), (5, "MM"))


def test_a_total_keeps_small_fractions():
    assert total(["18 EUR", "€18.50"]) == "36.50 EUR"
    assert exceeds(total(["0.001 BTC", "0.002 BTC"]), "0.0025 BTC")
    assert exceeds(total(["0.625 ETH", "0.5 ETH"]), "1 ETH")


def test_a_sign_and_its_code_are_one_currency():
    assert exceeds("R$ 20", "18 BRL")
    assert not exceeds("18 euros", "€18")


@pytest.mark.parametrize(
    ("text", "recipient"),
    [
        ("refund 18.00 EUR to K-1", "K-1"),
        ("mail ana@example.com", "ana@example.com"),
        ("raise the budget to 90 EUR", None),
    ],
)
def test_a_recipient_is_an_address_or_an_id(text, recipient):
    assert recipient_in(text) == recipient
