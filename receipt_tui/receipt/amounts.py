"""Amounts: finding money in words, and whether an amount stays within a limit."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from receipt_tui.errors import BadInput

# ISO 4217, and the coins that agents are given wallets for.
_CODES = """
    AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF
    CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL
    HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD
    MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG
    QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD
    TWD TZS UAH UGX USD UYU UZS VED VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG BTC ETH USDC USDT
"""
_NAMES = {
    "EUR": "€ euro euros",
    "GBP": "£",
    "USD": "$ US$ dollar dollars 美元",
    "BRL": "R$ reais",
    "CAD": "C$ CA$",
    "AUD": "A$ AU$",
    "MXN": "MX$",
    "HKD": "HK$",
    "NZD": "NZ$",
    "SGD": "S$",
    "INR": "₹ rupees",
    "KRW": "₩ 원",
    "RUB": "₽ руб рублей roubles rubles",
    "JPY": "円 yen",
    "CNY": "元 RMB yuan",
    "PLN": "zł",
    "TRY": "₺",
    "UAH": "₴",
    "NGN": "₦ naira",
    "THB": "baht",
    "ILS": "₪",
    "¥": "¥ ￥",  # Yen or yuan, so it is compared only with itself.
    # Several countries use each of these names too.
    "PESO": "peso pesos",
    "FRANC": "franc francs",
    "KR": "kr kronor kroner",
    "LIRA": "lira",
    "DIRHAM": "dirham dirhams",
    "DINAR": "dinar dinars",
}
_CURRENCIES = {code: code for code in _CODES.split()} | {
    name.upper(): code for code, names in _NAMES.items() for name in names.split()
}
# Codes that are also words or names. They are money only in capitals, after the number: not `TOP 10`, `PHP 8`.
_ALSO_WORDS = "ALL AMD BAM BOB BSD BTN COP CRC CUP GEL MAD MOP PEN PHP RON RUB SOS SSP SVC TOP TRY ETH"
# Sums in these are written with three decimals, so `1,250` may be one and a quarter.
_HAVE_THOUSANDTHS = "BHD IQD JOD KWD LYD OMR TND DINAR BTC ETH"
# Sums in these have no decimals in everyday use, so `1.250` is more than a thousand.
_HAVE_NO_FRACTION = "CLP COP HUF IDR ISK JPY KRW PYG VND"
_SCALES = {
    word: 10**power
    for power, words in {
        3: "k thousand",
        4: "万",
        5: "lakh lakhs",
        6: "m mm mn mio million millions",
        7: "crore crores",
        8: "亿",
        9: "b bn billion billions",
    }.items()
    for word in words.split()
}
# A single letter must touch its number: the `M` in `$5 M-Pesa` is no scale.
_SCALE = rf"(?i:(?:[kmb]| ?(?:{'|'.join(word for word in _SCALES if word not in tuple('kmb'))}))(?![a-z\d]))"
_NUMBER = rf"\d(?:[\d.,]{{0,30}}\d)?(?:[ '’]\d{{3}}(?:[.,]\d{{1,2}})?(?![\d-])){{0,5}}{_SCALE}?"
_DIGIT_GAP = r"(?<=\d)[ '’](?=\d{3}(?!\d))"
_SIGNS = "$€£¥￥₹₩₽₺₴₦₪"
_BEFORE = rf"(?<![A-Za-z\d])(?:[A-Z]{{0,2}}[{_SIGNS}]|[A-Za-z]{{3,4}}) ?\Z"
_AFTER = rf" ?(?:[{_SIGNS}円元원]|美元|[a-zA-Złа-я]{{2,7}}(?![a-zA-Z\d]))"
_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}"
_RECIPIENT = r"(?i) to ((?:[a-z]{1,20} ){0,2}[\w#-]{0,30}\d[\w-]{0,30})(?=$|[,;.)]| (?:at|on|for|via|by|\())"
_AMOUNT = rf"([^\d\s.,+-]*) ?([0-9][0-9.,]{{0,40}})({_SCALE})? ?([^\d.,+-]*)"
# Each spelling with its thousands separator.
_SPELLINGS = {
    r"\d+(\.\d+)?": ",",
    r"\d+,\d+": ".",
    r"\d{1,3}(,\d{3})+(\.\d+)?": ",",
    r"\d{1,2}(,\d\d)+,\d{3}(\.\d+)?": ",",  # As in India.
    r"\d{1,3}(\.\d{3})+(,\d+)?": ".",
}


class Amount(NamedTuple):
    value: Decimal
    unit: str


def parse_amount(text: str) -> Amount:
    """Reads `18.00 EUR`, `€18,50`, `$1.5k` or `40 rows`. A number with two readings is refused."""
    match = re.fullmatch(_AMOUNT, re.sub(_DIGIT_GAP, "", " ".join(text.split())))
    if not match or (match[1] and match[4] and _unit(match[1]) != _unit(match[4])):
        raise _not_an_amount(text)
    before, digits, scale, after = match.groups("")
    unit = _unit(before or after)
    if unit not in _CURRENCIES:  # Only money has a scale: `5m` may be minutes.
        return Amount(_number(digits, "", text), _unit(f"{before}{scale} {after}".strip()) if scale else unit)
    return Amount(_number(digits, unit, text) * _SCALES.get(scale.strip().lower(), 1), unit)


def _number(digits: str, currency: str, amount: str) -> Decimal:
    if lone := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}|[1-9]\d*,\d{3}", digits):
        # Three digits follow one separator, so only the currency can tell thousands from a fraction.
        is_thousands = (
            currency in _HAVE_NO_FRACTION.split()
            if lone[1] == "."
            else lone[1] and currency and currency not in _HAVE_THOUSANDTHS.split()
        )
        if not is_thousands:
            raise BadInput(
                f"the amount '{amount}' could be thousands or a fraction: leave out the separator or add a 0"
            )
        return Decimal(digits.replace(lone[1], ""))
    for spelling, thousands in _SPELLINGS.items():
        if re.fullmatch(spelling, digits):
            return Decimal(digits.replace(thousands, "").replace(",", "."))
    raise _not_an_amount(amount)


def _not_an_amount(text: str) -> BadInput:
    return BadInput(f"'{text}' is not an amount: write it as in 18.00 EUR")


def exceeds(amount: str, limit: str) -> bool:
    """Raises `BadInput` when the two can't be compared."""
    spent, allowed = parse_amount(amount), parse_amount(limit)
    if spent.unit != allowed.unit:
        raise BadInput(f"'{amount}' and the limit '{limit}' are in different units")
    return spent.value > allowed.value


def total(amounts: list[str]) -> str:
    """Raises `BadInput` when they can't be added."""
    parsed = [parse_amount(amount) for amount in amounts]
    if len({amount.unit for amount in parsed}) > 1:
        raise BadInput(f"{', '.join(amounts)} are in different units")
    return f"{_figures(sum((amount.value for amount in parsed), Decimal()))} {parsed[0].unit}".strip()


def _figures(value: Decimal) -> str:
    """With at least two decimals, but never three, which could be taken for thousands."""
    whole, _, fraction = f"{value:f}".partition(".")
    fraction = fraction.rstrip("0")
    return f"{whole}.{fraction.ljust(4 if len(fraction) == 3 else 2, '0')}"


def money_in(text: str) -> list[str]:
    """Each sum of money in `text`, as written but for the spaces between its digits."""
    return [re.sub(_DIGIT_GAP, "", text[start:end]) for start, end in _money_spans(text)]


def recipient_in(text: str) -> str | None:
    """The one address or id, such as `customer C-2291`, that `text` sends something to."""
    named = set(re.findall(_ADDRESS, text)) if "@" in text else set()
    if not named and " to " in text:
        edges = [0, *(edge for span in _money_spans(text) for edge in span), len(text)]
        without_money = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        named = set(re.findall(_RECIPIENT, without_money))
    return named.pop() if len(named) == 1 else None


def _money_spans(text: str) -> Iterator[tuple[int, int]]:
    taken = 0
    for number in re.finditer(_NUMBER, text):
        start, end = number.span()
        before = re.compile(_BEFORE).search(text, max(start - 5, taken), start)
        after = re.compile(_AFTER).match(text, end)
        if before and _is_currency(before[0].strip(), leads=True) and not text[end : end + 1].isalpha():
            yield before.start(), (taken := end)
        elif after and _is_currency(after[0].strip(), leads=False) and not _is_in_a_name(text, start):
            yield start, (taken := after.end())


def _is_in_a_name(text: str, start: int) -> bool:
    return start > 0 and text[start - 1].isascii() and (text[start - 1].isalnum() or text[start - 1] == "_")


def _is_currency(written: str, *, leads: bool) -> bool:
    if written.upper() in _ALSO_WORDS.split():
        return written.isupper() and not leads
    return written.upper() in _CURRENCIES


def _unit(written: str) -> str:
    return _CURRENCIES.get(written.upper(), written.upper())
