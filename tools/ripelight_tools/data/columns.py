"""Column names: comparing them, keeping them apart, and finding the one that names the fruit."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain

# Best first: where a table has both, `id` numbers the scans and `sample_id` the fruit.
_IDS = [
    re.compile(pattern)
    for pattern in (
        r"(fruit|frucht|frut[ao]|frutto)(id|no|nr|number|nummer|name|code)?",
        r"(apple|pear|mango|melon|peach|pomelo|kiwi|orange|berry|avocado)(id|no|nr|number)|果实?编号",
        r"(sample|specimen)s?(id|no|nr|num|number|name|code)?|(样品|样本|试样)(编号|号|名称?|id)?|"
        r"proben?(nr|nummer|id)?|(id|no?)?(muestra|amostra|campione|[ée]chantillon)",
        r"id|编号",
        r"name|名称",
    )
]
_ROW_LABELS = re.compile(
    r"(s|sr|sl|serial|running|row|line|item|lfd)?(no|nr|n|num|number)|index|idx|row|line|item|seq|code|"
    r"序号|行号|file(name)?"
)
DAY = "date"
# Columns that say where a fruit is from, each with its other titles.
_ORIGINS = {
    kind: re.compile(rf"({kind}|{titles})(id|no|nr|num|number|name|code|year|date|编?号)?")
    for kind, titles in {
        "season": "产季|季节?|年度|saison|vintage|temporada|campaign|(crop|growing|harvest)season",
        "year": "年份?|jahr|año",
        "harvest": "pick|picking|harvest(day|time|round)|"
        "(采收|采摘|收获)(期|批次?|时间)?|ernte|cosecha|r[ée]colte",
        "session": "(scan|measurement)session|visit|timepoint|sampling(round|point)?|场次",
        "week": "(harvest|calendar)week|woche|semana|周次?",
        "month": "(harvest|sampling)month|monat|mes|月份",
        "orchard": "vineyard|grove|plantation|[果葡]萄?园|园区|huerto|verger",
        "farm": "site|origin|产地|产区|农场|基地",
        "grower": "supplier|producer|农户|供应商",
        "cultivar": "variety|品种|sorte|variedad",
        "block": "plot|field|地块",
        "tree": "vine|plant|果?树|baum",
        "lot": "批次?|lote|(样品|样本|生产)批次?",
        "batch": "(sample|scan|harvest)batch|delivery|shipment|consignment|charge",
        "pallet": "托盘",
        "box": "crate|carton|case|bin|bag|basket|punnet|果?[箱筐]子?|kiste|caja|caisse",
        "tray": "果?盘",
        "bunch": "cluster|果?穗",
    }.items()
}
_DAYS = re.compile(
    r"(scan|scanning|sample|sampling|measurement|measured|test|storage|acquisition|collection)?"
    r"(date|day)(time|no|id|number|of(scan|sampling|measurement|harvest)|scanned|measured|sampled)?|"
    r"doy|dayofyear|julian(day|date)|dafb|daysafter(full)?(bloom|flowering|anthesis|veraison)|"
    r"(采样|取样|采集|测量|测定|扫描|检测|试验|实验|采收|采摘|收获)?日期|(mess|ernte)?datum|messtag|fecha|jour"
)
_TIMES = re.compile(
    r"(scan|measurement)?time(stamp)?(utc)?|(scanned|measured)at|(采样|采集|测量|扫描|检测)?时间"
)
_DATE = re.compile(r"(\d{1,4})[-/.年](\d{1,2})[-/.月](\d{1,4})")
_CLOCK = re.compile(r"[ t]?\d{1,2}:\d\d.*")


def fold(text: str) -> str:
    """Text as it is compared: one letter case, and one width of letters and digits."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def labels_rows(name: str) -> bool:
    """Whether a column of this name labels samples, and so is no axis whatever numbers it holds."""
    key = column_key(name)
    return any(pattern.fullmatch(key) for pattern in [*_IDS, _ROW_LABELS])


def id_rank(name: str) -> int:
    """How surely a column of this name names the fruit; 0 if the name does not say so."""
    key = column_key(name)
    return next((len(_IDS) - at for at, pattern in enumerate(_IDS) if pattern.fullmatch(key)), 0)


def origin_kind(name: str) -> str | None:
    """What a column of this name says, if no fruit has two of it and numbering may start again with each."""
    key = column_key(name)
    if _DAYS.fullmatch(key) or _TIMES.fullmatch(key):
        return DAY
    return next((kind for kind, pattern in _ORIGINS.items() if pattern.fullmatch(key)), None)


def origin_cells(name: str, cells: list[str]) -> list[str]:
    """A column of origins, with its moments as days. The scans of one fruit differ in their time."""
    if origin_kind(name) != DAY:
        return cells
    is_time = _TIMES.fullmatch(column_key(name))
    days = {}
    for cell in set(cells):
        if found := _DATE.match(cell):
            year, month, day = found.groups()[:: -1 if len(found[3]) == 4 else 1]
            days[cell] = f"{year}-{month:0>2}-{day:0>2}"
        else:  # a spreadsheet counts days, with the time as their fraction
            days[cell] = "" if is_time else re.sub(r"(?<=^\d{5})\.\d+$", "", _CLOCK.sub("", cell))
    return [days[cell] for cell in cells]


def origins(columns: dict[str, list[str]], *more: str) -> dict[str, list[str]]:
    """The cells of each kind of origin, and of any columns in `more`, as they are compared."""
    found: dict[str, list[str]] = {}
    for name, cells in columns.items():
        kind = column_key(name) if column_key(name) in more else origin_kind(name)
        if kind and not any(found.get(kind, [])):
            found[kind] = [
                re.sub(r"^0{1,9}(?=\d+$)|\.0{1,9}$", "", fold(cell)) for cell in origin_cells(name, cells)
            ]
    return found


def find_id_column(columns: dict[str, list[str]]) -> str | None:
    for pattern in _IDS:
        for name, cells in columns.items():
            if not pattern.fullmatch(column_key(name)):
                continue
            # "apple" on fifty rows is a kind of fruit.
            if any(map(str.isdigit, chain.from_iterable(cells))) or len(cells) <= 8 * len(set(cells) - {""}):
                return name
    return None


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name, so that no column hides another."""
    seen: dict[str, str] = {}
    counts: dict[str, int] = {}
    for name in names:
        free = " ".join(name.split())
        while free.casefold() in seen:
            counts[name] = counts.get(name, 1) + 1
            free = f"{name} {counts[name]}"
        seen[free.casefold()] = free
    return list(seen.values())
