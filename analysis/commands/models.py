"""`protostudy models`"""

from protostudy.folders import StudyFolder
from protostudy.helpers.cli import StudyName, console


def models(name: StudyName) -> None:
    """Write the tables and figures of a study's model into its report/models/ folder."""
    from analysis.models.classifier import draw_classifier
    from analysis.models.groups import draw_groups
    from analysis.models.prototex import draw_prototex
    from protostudy.formats.classifier_run import explains_a_classifier
    from protostudy.formats.group_run import group_run_file
    from protostudy.helpers.writing import replacing

    folder = StudyFolder.existing(name)
    of_build = draw_groups if group_run_file(folder).exists() else draw_prototex
    draw = draw_classifier if explains_a_classifier(folder) else of_build
    with replacing(folder.report / "models") as out:
        page = draw(folder, out)
    console.print(f"Wrote {folder.report / 'models' / page.name}")
