import pytest

from receipt_tui.receipt.amounts import exceeds, money_in, recipient_in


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
