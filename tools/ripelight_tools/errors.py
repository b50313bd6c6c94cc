"""Bad input that a user of the office can meet."""

from ripelight.errors import InputError


class Translatable(InputError):
    """Its sentence is kept apart from its values, as the key to the Chinese in the office's zh.json."""

    def __init__(self, english: str, /, **values: object) -> None:
        super().__init__(english.format(**values) if values else english)
        self.english, self.values = english, values
