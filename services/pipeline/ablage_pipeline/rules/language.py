"""A text's language, by its script and its commonest words."""

import re
import unicodedata
from collections import Counter

from ablage_pipeline.rules.words import tidy

SAMPLE_CHARACTERS = 3000
# Forms and receipts have few sentences, so the commonest words of such papers count too.
COMMON_WORDS = {
    "de": """der die das und ist nicht mit von für den dem des ein eine einen einer auf zu zum zur im in an am bei aus
        nach über oder auch als wie wir sie ihr ihre ihren ihrer ihnen ich mein meine uns unser unsere sind wird werden
        wurde haben hat sich dass bis vom bitte sehr geehrte geehrter damen herren herr frau freundlichen grüßen vielen
        dank danke hallo datum rechnung betrag summe gesamt mwst ust netto brutto menge preis nummer seite straße konto
        zahlung beleg rückgeld gegeben steuer kunde kundennummer vertrag betreff anbei hiermit guten tag diese dieser
        es so was war noch nur durch kein keine lohnsteuer kontoauszug quittung mahnung kündigung fällig uhr
        lieferschein lieferung bestellung auftrag artikel einheit ware erhalten geboren geb ort unterschrift
        anmeldung""",
    "en": """the and of to in is for on with that this are be by from at as it or an we you your our have has will
        was not please dear sincerely regards thank thanks if any all which been would can my their they he she his
        her but there should may no so do am me invoice date total amount due payment number account tax receipt
        price quantity qty description balance page street cash change item order statement customer subtotal paid
        bill period charges pay letter name address hello agreement notice report result results owner month one issued
        received birth""",
    "fr": """le la les de des du un une et est en que qui pour dans sur par au aux avec ce cette ces nous vous votre
        vos notre pas ne je il elle sont être été ou plus à veuillez madame monsieur merci facture montant date total
        paiement tva ttc ht prix quantité numéro rue salutations client échéance désignation""",
    "es": """el la los las de del un una y es en que por para con su sus se al lo no como más este esta le ha son
        nuestro usted estimado estimada gracias factura fecha importe total pago iva precio cantidad número calle
        cliente atentamente descripción""",
    "it": """il lo la le gli di del della dei delle un una e è in che per con non si al alla da nel nella sono come
        più questo questa sua suo ci ha gentile grazie fattura data importo totale pagamento iva prezzo quantità numero
        via cliente cordiali saluti descrizione scadenza""",
    "pt": """os as de do da dos das um uma e é em que para com não se ao no na por mais seu sua foi são pelo pela
        obrigado prezado fatura data valor total pagamento iva preço quantidade número rua cliente cumprimentos""",
    "nl": """de het een en van is in dat op te voor met niet zijn aan er ook als bij naar uit dit deze wij we uw ons
        onze ik je wordt worden heeft hebben kunt of over tot om die door geachte heer mevrouw vriendelijke groet
        factuur datum bedrag totaal betaling btw prijs aantal nummer omschrijving factuurdatum""",
    "pl": """w z na do nie się że to jest od po za dla przez oraz jak ale czy są być tym tego który która prosimy
        państwo szanowni pan pani dnia faktura data kwota razem płatności cena ilość numer ul netto brutto poważaniem
        sprzedawca nabywca""",
    "tr": """ve bir bu için ile da de olarak olan çok daha en gibi kadar sonra her veya ise değil var sayın lütfen
        teşekkür ederiz fatura tarih tarihi tutar tutarı toplam ödeme kdv fiyat adet saygılarımızla rica müşteri""",
    "sv": """och att det som en ett är på för av med till den har inte om vi du din ditt er från kan ska eller vid
        tack faktura datum belopp summa betala moms pris antal vänliga hälsningar""",
    "da": """og at det som en et er på for af med til den der har ikke om vi du din dit jeres fra kan skal eller ved
        tak faktura dato beløb betaling moms pris antal venlig hilsen kære hvis efter bliver os inden""",
    "no": """og at det som en et er på for av med til den har ikke om vi du din ditt deres fra kan skal eller ved
        takk faktura dato beløp betaling mva pris antall vennlig hilsen kjære hvis etter blir oss innen""",
    "fi": """ja on ei että se oli ovat tai kun jos myös sekä mukaan kanssa tämä ole voi hyvä kiitos lasku päivä
        yhteensä eräpäivä alv hinta määrä terveisin asiakas""",
    "cs": """se na je že to do pro za od po ve ze jako ale nebo jsou být který která vás vám prosím vážený děkujeme
        faktura datum částka celkem dph cena číslo pozdravem splatnosti při dne""",
    "sk": """sa na je že to do pre za od po vo zo ako ale alebo sú byť ktorý ktorá vás vám prosím vážený ďakujeme
        faktúra dátum suma spolu dph cena číslo pozdravom splatnosti pri dňa""",
    "hu": """az és hogy nem is egy meg van vagy csak már de el ez azt szerint kérjük tisztelt köszönjük számla dátum
        összeg összesen fizetési áfa üdvözlettel""",
    "ro": """și şi de la în cu pe un este nu că să din pentru care mai al ale sunt vă dumneavoastră stimate mulțumim
        factura data suma total plată tva preț""",
    "hr": """je se na za da od su ne sa iz ili kao što koji koja biti će vas vam molimo poštovani hvala račun datum
        iznos ukupno pdv cijena broj poštovanjem""",
    "id": """dan yang di ke dari untuk dengan ini itu tidak pada adalah akan kami anda atau dalam terima kasih tanggal
        jumlah pembayaran harga""",
    "la": """et in est non ad cum ut sed quod qui quae ex ab esse sunt enim lorem ipsum dolor sit amet elit""",
    "ru": """и в не на что с по это как для от к из за вы мы ваш или при был уважаемый счет дата сумма оплаты""",
    "uk": """і в не на що з по це як для від до із за ви ми ваш або при був та шановний рахунок дата сума""",
    "bg": """и в не на че с по това като за от към се да са ще е или при уважаеми фактура дата сума""",
}
LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in COMMON_WORDS.items():
    for _word in set(_words.casefold().split()):
        LANGUAGES_OF.setdefault(_word, []).append(_language)
# Scripts that mostly serve one language, by the first word of their letters' Unicode names.
SCRIPTS = {
    "GREEK": "el",
    "HEBREW": "he",
    "ARABIC": "ar",
    "THAI": "th",
    "HANGUL": "ko",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "CJK": "zh",
    "DEVANAGARI": "hi",
}
LINK = re.compile(r"(?:https?://|www\.|@)\S+")
LETTERS = re.compile(r"[^\W\d_]+")
OTHER_SCRIPT = re.compile("[\u0370-\u03ff\u0590-\u1dff\u3040-\ud7a3]")
# A word that is repeated down a table is no more proof than one that is used three times.
MAX_REPEATS = 3
LEAST_SHARE = 0.03
LEAST_LEAD = 1.25


def language_of(text: str) -> str:
    """The ISO 639-1 code, or "" for a text that is too short, too mixed or in a language not listed here."""
    middle = max(SAMPLE_CHARACTERS, len(text) // 2)
    sample = LINK.sub(" ", tidy(f"{text[:SAMPLE_CHARACTERS]} {text[middle : middle + SAMPLE_CHARACTERS // 2]}"))
    counts = Counter(LETTERS.findall(sample.casefold()))
    other = OTHER_SCRIPT.findall(sample)
    if 3 * len(other) > sum(len(word) * count for word, count in counts.items()):
        return _by_script(other)
    scores: dict[str, float] = dict.fromkeys(COMMON_WORDS, 0)
    for word in counts.keys() & LANGUAGES_OF.keys():
        # Two letters are easily an abbreviation, or a speck that OCR has read.
        worth = min(counts[word], MAX_REPEATS) / len(LANGUAGES_OF[word]) * (1 if len(word) > 2 else 0.5)
        for language in LANGUAGES_OF[word]:
            scores[language] += worth
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    sure = scores[best] >= max(1, LEAST_SHARE * len(counts), LEAST_LEAD * scores[second])
    return best if sure else ""


def _by_script(letters: list[str]) -> str:
    counts = Counter(SCRIPTS.get(unicodedata.name(letter, "?").split()[0], "") for letter in letters[:500])
    # Japanese is written mostly in Chinese characters, and Persian in Arabic ones with a few of its own.
    language = "ja" if counts["ja"] > counts["zh"] / 10 else counts.most_common(1)[0][0]
    return "fa" if language == "ar" and len(set("پچژگکی") & set(letters)) > 1 else language
