"""`python -m analysis.models NAME`: draw what a build measured."""

from analysis.models.groups import draw_groups
from analysis.models.prototex import draw_prototex
from protostudy.folders import StudyFolder
from protostudy.formats.group_run import group_run_file
from protostudy.helpers.cli import StudyName, console, new_app, run
from protostudy.helpers.files import replacing

app = new_app("Draw the tables and figures of a study's model.")


@app.command()
def models(name: StudyName) -> None:
    """Write the tables and figures of a study's model into its report/models/ folder."""
    folder = StudyFolder.existing(name)
    draw = draw_groups if group_run_file(folder).exists() else draw_prototex
    with replacing(folder.report / "models") as out:
        page = draw(folder, out)
    console.print(f"Wrote {folder.report / 'models' / page.name}")


if __name__ == "__main__":
    run(app)
