"""Numbers as people type them in each language. static/form.js reads them in the same way."""

import re
import unicodedata

from babel.numbers import format_decimal, get_decimal_symbol, get_group_symbol

from dpsurvey.model.languages import locale_of

_SIGNS = str.maketrans("−٫،٬’'", "-.,   ", "\u200e\u200f\u061c")


def written(number: float, language: str) -> str:
    decimal = get_decimal_symbol(locale_of(language) or "en")
    signs = str.maketrans(",.", group_sign(language).replace(" ", "\u00a0") + decimal)
    return format_decimal(number, "#,##0.##", "en").translate(signs)


def group_sign(language: str) -> str:
    """Return the sign between thousands: a comma, a full stop or else a space."""
    sign = get_group_symbol(locale_of(language) or "en")
    return sign if sign in ",." else " "


def simplified(typed: str, language: str) -> str:
    """Rewrite a number with Western digits and no signs between its thousands.

    Only a space and the language's own sign can be such a sign. So "5,000" is read in English and
    is left to be refused in Spanish, where it would have three decimals.
    """
    text = unicodedata.normalize("NFKC", typed).translate(_SIGNS).strip()
    text = "".join(str(unicodedata.decimal(own, own)) for own in text)
    sign = f"[ {group_sign(language)}]"
    thousands = rf"^-?[1-9][0-9]{{0,2}}({sign}[0-9]{{2,3}})*{sign}[0-9]{{3}}(?![0-9]|{sign})"
    text = re.sub(thousands, lambda whole: re.sub(sign, "", whole[0]), text)
    return re.sub(r"^(-?)(?=[.,])", r"\g<1>0", text)
