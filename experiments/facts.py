"""A development set of semantic analogies, which shares no pair of words with Mikolov et al.'s.

Like theirs, it is mostly about places. A language model wrote the pairs, so they are model-labelled.

usage: facts.py OUTPUT, to write the questions for `sparsewords evaluate --analogy`
"""

import sys
from pathlib import Path

PARTNERS = 20  # Each pair is asked against so many others of its section.
SECTIONS = {
    "city-in-country": """
        munich germany, milan italy, barcelona spain, lyon france, porto portugal, rotterdam netherlands,
        antwerp belgium, zurich switzerland, salzburg austria, gothenburg sweden, bergen norway, aarhus denmark,
        tampere finland, krakow poland, thessaloniki greece, istanbul turkey, odessa ukraine, novosibirsk russia,
        glasgow scotland, cardiff wales, galway ireland, osaka japan, shanghai china, busan korea, mumbai india,
        karachi pakistan, isfahan iran, basra iraq, aleppo syria, haifa israel, luxor egypt, casablanca morocco,
        lagos nigeria, mombasa kenya, benghazi libya, toronto canada, guadalajara mexico, recife brazil,
        rosario argentina, cusco peru, sydney australia, kandahar afghanistan, chittagong bangladesh,
        surabaya indonesia, saigon vietnam, cebu philippines, plovdiv bulgaria, dubrovnik croatia, tartu estonia,
        kaunas lithuania, almaty kazakhstan, samarkand uzbekistan, bulawayo zimbabwe, guayaquil ecuador
    """,
    "city-in-american-state": """
        montgomery alabama, juneau alaska, hartford connecticut, boise idaho, topeka kansas, annapolis maryland,
        lansing michigan, missoula montana, olympia washington, cheyenne wyoming, wilmington delaware,
        frankfort kentucky, bangor maine, peoria illinois, harrisburg pennsylvania, eugene oregon, dayton ohio,
        savannah georgia, knoxville tennessee, duluth minnesota, biloxi mississippi, provo utah, burlington vermont,
        roanoke virginia, boulder colorado, pasadena california, galveston texas, pensacola florida, dubuque iowa,
        bloomington indiana, flagstaff arizona, fayetteville arkansas, maui hawaii
    """,
    "city-in-region": """
        calgary alberta, winnipeg manitoba, saskatoon saskatchewan, montreal quebec,
        toronto ontario, brisbane queensland, hobart tasmania, melbourne victoria, munich bavaria, dresden saxony,
        erfurt thuringia, florence tuscany, milan lombardy, palermo sicily, turin piedmont, barcelona catalonia,
        seville andalusia, rouen normandy, rennes brittany, strasbourg alsace, marseille provence, dijon burgundy,
        ghent flanders, lahore punjab, kolkata bengal, mumbai maharashtra, lhasa tibet, guangzhou guangdong,
        belfast ulster, heraklion crete
    """,
    "leader-of-country": """
        hitler germany, mussolini italy, franco spain, salazar portugal, churchill britain, mitterrand france,
        putin russia, mao china, nehru india, jinnah pakistan, nasser egypt, khomeini iran, saddam iraq, assad syria,
        castro cuba, pinochet chile, mugabe zimbabwe, gaddafi libya, tito yugoslavia, suharto indonesia,
        hirohito japan, trudeau canada, hoxha albania, kenyatta kenya, nkrumah ghana, netanyahu israel
    """,
    "male-and-female": """
        actor actress, duke duchess, emperor empress, god goddess, monk nun, hero heroine, waiter waitress,
        lord lady, boyfriend girlfriend, male female, men women, boys girls, fathers mothers, kings queens,
        husbands wives, himself herself, mr mrs, widower widow, priest priestess, baron baroness, count countess,
        abbot abbess, stallion mare, bull cow, paternal maternal, masculine feminine, actors actresses
    """,
}


def questions(section):
    pairs = [pair.split() for pair in SECTIONS[section].split(",")]
    for at, pair in enumerate(pairs):
        for step in range(1, PARTNERS + 1):
            yield [*pair, *pairs[(at + step) % len(pairs)]]


def write(path):
    lines = [line for section in SECTIONS for line in (f": {section}", *map(" ".join, questions(section)))]
    Path(path).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write(sys.argv[1])
