"""`python -m model`: make a study's bundle."""

from model.build import build
from model.importer import import_command
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName, new_app, run

app = new_app("Make a study's bundle: its items, and the examples that explain them.")


@app.command("build")
def build_command(name: StudyName) -> None:
    """Go from the data in model.toml to the bundle, redoing only what changed."""
    build(StudyFolder.existing(name))


app.command("import")(import_command)

if __name__ == "__main__":
    run(app)
