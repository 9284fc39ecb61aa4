"""The facts about a row's annotations: whether it is lost or disputed, and each vetter's view."""

from dtvet.gui import theme
from dtvet.gui.actions import format_key
from dtvet.gui.cursor import Cursor
from dtvet.gui.session import Session
from dtvet.gui.views.facts import Fact, heading
from dtvet.storage.entries import split_list


def list_annotation_facts(session: Session, cursor: Cursor) -> list[Fact]:
    """Return the facts about the current row of `cursor`."""
    table, own_name, is_star = cursor.table, session.project.vetter, cursor is session.stars
    facts: list[Fact] = []
    if (id_ := cursor.current) is None:
        return facts
    if table.is_orphaned(id_) and id_ in table.annotations.rows:
        cause = (
            "This star is not in the results."
            if is_star
            else "No present candidate is clearly the signal that was labelled."
        )
        explanation = f"{cause} {format_key('reassign')} reassigns its labels."
        facts.append(Fact("Lost label", role="bad", detail=explanation))
    annotations, final_label = table.get_annotations(id_), table.value(id_, "final_label")
    if session.blind or not (final_label or annotations.keys() - {own_name}):
        return facts
    if final_label:
        facts.append(heading(f"✓ Final: {final_label}", f"by {table.value(id_, 'adjudicator')}"))
    elif table.value(id_, "disputed"):
        facts.append(heading("≠ Disputed", "" if is_star else "Shift+label settles it"))
    else:
        facts.append(heading("Vetters"))
    for vetter, annotation in annotations.items():
        items = [
            *split_list(annotation.reasons),
            *split_list(annotation.flags),
            *(f"#{tag}" for tag in split_list(annotation.tags)),
        ]
        name = f"{vetter}{' (you)' * (vetter == own_name)}"
        summary = f"{name}: {annotation.label or 'no label'}"
        facts.append(
            Fact(
                f"{summary} · {', '.join(items)}" if items else summary,
                role=theme.WORD_ROLES.get(annotation.label, "guide"),
                detail=annotation.comment,
                tip=annotation.comment,
                overflow_name=name,
            )
        )
    return facts
