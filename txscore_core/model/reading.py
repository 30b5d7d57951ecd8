"""How the training files were read, which the model keeps so that applicants' files are read alike."""

from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.records import Record
from txscore_core.settings import InputSettings

READING_FILE = "reading.json"


class SavedReading(Record):
    settings: InputSettings = InputSettings()
    conventions: Conventions = Conventions()

    def overridden_by(self, settings: InputSettings) -> InputSettings:
        """The saved `[input]` section, with each entry that `settings` changes from its default."""
        changed = settings.model_dump(exclude_defaults=True)
        return self.settings.model_copy(update={name: getattr(settings, name) for name in changed})
