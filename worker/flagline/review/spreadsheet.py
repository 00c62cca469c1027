"""Keeps users' text from being run by a spreadsheet."""

_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def inert[Cell](cell: Cell) -> Cell | str:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_MARKS):
        return f"'{cell}"
    return cell
