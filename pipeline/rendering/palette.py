"""The colour palette shared by pages and reports. Blue and vermilion remain distinct with colour blindness."""

INK = "#1C2B39"
MUTED = "#66788A"
GRID = "#E6EBF0"
PRIMARY = "#14608F"
SOFT = "#A9C7DB"

POLARITY = {"negative": "#D5572B", "neutral": "#B4BFC9", "positive": "#2B7FB8"}
EMOTION = {
    "angry": "#C23B22",
    "sad": "#7A5FA8",
    "fear": "#E39B26",
    "surprise": "#3BA58B",
    "happy": POLARITY["positive"],
    "neutral": POLARITY["neutral"],
}
KIND = {"opinion": PRIMARY, "report": SOFT, "help": "#E39B26", "noise": "#D5DBE1"}
#: Hot and cold spots, by confidence level.
HOT = {90: "#FBC99B", 95: "#F0844A", 99: "#B5301B"}
COLD = {90: "#C6DBEF", 95: "#6BAED6", 99: "#2166AC"}
ALERT = {"blue": "#2B7FB8", "yellow": "#E3BC1E", "orange": "#EE8324", "red": "#C23B22"}

_CATEGORIES = (
    "#14608F", "#E39B26", "#3BA58B", "#C9608F", "#6FB1DC", "#8C6D46",
    "#7A5FA8", "#9BB23E", "#D5572B", "#52616F", "#E8B4A0", "#1F6F5C",
)  # fmt: skip


def get_category_colour(index: int) -> str:
    """Return the categorical colour at `index`, cycling; for items such as topics and models."""
    return _CATEGORIES[index % len(_CATEGORIES)]


def parse_rgb(colour: str) -> tuple[int, int, int]:
    """Parse a `#RRGGBB` colour into red, green and blue components from 0 to 255."""
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)
