"""Tell what a column holds from its heading, in the languages that exports commonly use."""

import re
import unicodedata
from enum import Enum, auto


class Role(Enum):
    PHONE = auto()
    NUMBER = auto()  # a phone only if no column says so more clearly
    CALLING_CODE = auto()
    LABEL = auto()
    FULL_NAME = auto()
    GIVEN_NAME = auto()
    MIDDLE_NAME = auto()
    FAMILY_NAME = auto()
    ORGANISATION = auto()


def _fold(text: str) -> str:
    """Without case or accents."""
    decomposed = unicodedata.normalize("NFKD", text.lower())
    return "".join(c for c in decomposed if unicodedata.category(c) not in ("Mn", "Cf"))


_WHOLE_HEADINGS = {
    Role.NUMBER: "number, numbers, nummer, numer, numéro, número, номер, 号码, 番号",
    Role.CALLING_CODE: "country code, calling code, country calling code, dial code, "
    "dialing code, dialling code, phone country code, ländervorwahl, indicatif",
    Role.LABEL: "label",
    Role.FULL_NAME: "name, full name, fullname, display name, contact, contact name, nom, "
    "nom complet, nombre completo, nome, naam, navn, namn, nimi, nazwa, anzeigename, фио, "
    "姓名, 名前, 氏名, 이름, الاسم, שם, όνομα",
    Role.GIVEN_NAME: "first name, firstname, first, given name, forename, vorname, prénom, "
    "nombre, voornaam, förnamn, fornavn, imię, имя, 名",
    Role.MIDDLE_NAME: "middle name, additional name, weitere vornamen, отчество",
    Role.FAMILY_NAME: "last name, lastname, last, family name, surname, nachname, "
    "nom de famille, apellido, apellidos, cognome, sobrenome, achternaam, efternamn, "
    "nazwisko, фамилия, 姓",
    Role.ORGANISATION: "company, organization, organisation, organization name, "
    "organization 1 name, firma, société, empresa, azienda",
}
_ROLES = {
    _fold(heading): role
    for role, headings in _WHOLE_HEADINGS.items()
    for heading in headings.split(", ")
}
_PHONE_WORD = re.compile(
    _fold(
        r"""
        \b(?: (?:tele|cell|mobile|home|work)?phones?(?:number|num|no)? | tel | telnr | tlf | ph
            | mobil(?:e|es|enumber|eno|nummer)? | mob | cell | cellular | fax | telefax | pager
            | callback | isdn | msisdn | e\ 164 | gsm | whatsapp | landline
            | contact\ (?:number|no) | handy(?:nummer)? | rufnummer | festnetz | portable
            | móvil | celular | cellulare | telemóvel | mobiel | komórka )\b
        | telefo+n | teléfono | puhelin | телефон | мобильн | τηλέφων | κινητό | טלפון | נייד
        | هاتف | جوال | फ़ोन | मोबाइल | 电话 | 電話 | 手机 | 手機 | 携帯 | 전화 | 휴대폰
        """
    ),
    re.VERBOSE,
)
# Columns about a phone that hold no number: "Phone 1 - Label", "phone_verified_at".
_ABOUT_A_PHONE = re.compile(
    r"\b(?:label|type|typ|tipo|kind|ext|extension|id|imei|hash|model|brand|os|carrier|provider"
    r"|operator|country|code|prefix|verified|confirmed|valid|status|consent|opt|count|date|at"
    r"|has|is|name|email)\b"
)
_MAX_HEADING_CHARS = 80


def role_of(heading: str) -> Role | None:
    if len(heading) > _MAX_HEADING_CHARS:
        return None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", heading)
    words = " ".join(re.split(r"[\s_.,:;()\[\]/#*?'\"-]+", _fold(spaced))).strip()
    if words in _ROLES:
        return _ROLES[words]
    # "Phone (with country code)" is a phone column after all.
    qualifiers = re.sub(r"\b(?:with|incl\w*) .*", "", words)
    if _PHONE_WORD.search(words) and not _ABOUT_A_PHONE.search(qualifiers):
        return Role.PHONE
    return None
