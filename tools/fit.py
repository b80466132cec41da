"""Fits every weight of the score to the positions on standard input, and prints weights.ply.

    fit.py < positions.txt | ply8 fmt - > engine-src/common/weights.ply

Scores are compared as chances of winning, by least squares. The weights move away from first-guess.toml only as far as
the positions call for, and neighbouring squares move together.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import chess
import numpy as np
from numpy.typing import NDArray

from features import ENDING_FORCE, Term, is_hunt, white_terms

Floats = NDArray[np.float64]

TABLES = ["Pawn", "Knight", "Bishop", "Rook", "Queen", "King", "LatePawn", "LateKing"]
# The terms that are unsigned bytes: their lengths, their upper limits and their comments.
BYTES = {
    "DOUBLED": (1, 15, ""),
    "ISOLATED": (1, 15, ""),
    "PASSED": (6, 120, "By the number of steps made."),
    "LATE_PASSED": (6, 120, ""),
    "SHELTER_NEAR": (1, 30, "For each pawn before the king, on its second rank or else its third."),
    "SHELTER_FAR": (1, 30, ""),
    "BISHOP_PAIR": (1, 45, ""),
    "ROOK_HALF_OPEN": (1, 40, ""),
    "ROOK_OPEN": (1, 40, ""),
    "BISHOP_MOBILITY": (1, 6, "For each empty square in reach."),
    "ROOK_MOBILITY": (1, 6, ""),
    "QUEEN_NEARNESS": (1, 8, "For each step that a queen is nearer to the other king than 14."),
}
MERITS = {
    chess.BISHOP: ["BISHOP_PAIR", "BISHOP_MOBILITY"],
    chess.ROOK: ["ROOK_HALF_OPEN", "ROOK_OPEN", "ROOK_MOBILITY"],
    chess.QUEEN: ["QUEEN_NEARNESS"],
}
LENGTHS = {"WORTH": 7, "PLACEMENT": 32 * len(TABLES)} | {name: spec[0] for name, spec in BYTES.items()}
TERMS: list[Term] = [(name, i) for name, length in LENGTHS.items() for i in range(length)]
COLUMN = {term: column for column, term in enumerate(TERMS)}

SCALE = 250.0  # the score at which the odds of winning are e to 1
SMOOTHING = 1.5e-3
SHRINKING = 4e-4


def read() -> tuple[Floats, Floats, Floats]:
    """White's counts less Black's for each position, its score, and the total count of each term."""
    rows, scores, totals = [], [], np.zeros(len(TERMS))
    for line in sys.stdin:
        fen, score = line.split(";")
        board = chess.Board(fen)
        if is_hunt(board):
            continue
        row = np.zeros(len(TERMS))
        for sign, view in ((1, board), (-1, board.mirror())):
            for term, count in white_terms(view).items():
                row[COLUMN[term]] += sign * count
                totals[COLUMN[term]] += count
        rows.append(row)
        scores.append(float(score))
    return np.array(rows), np.array(scores), totals


def neighbours() -> Iterator[tuple[Term, Term]]:
    """Pairs of terms that should move together."""
    for i in range(LENGTHS["PLACEMENT"]):
        is_pawn = TABLES[i // 32].endswith("Pawn")
        rank = i % 32 // 4
        if is_pawn and rank in (0, 7):
            continue
        if i % 4 < 3:
            yield ("PLACEMENT", i), ("PLACEMENT", i + 1)
        if rank < (5 if is_pawn else 7):
            yield ("PLACEMENT", i), ("PLACEMENT", i + 4)


def penalty() -> Floats:
    """The costly terms are held tighter: the search takes it that they change little within a line."""
    matrix = np.diag([SHRINKING if name in ("WORTH", "PLACEMENT") else 10 * SHRINKING for name, _ in TERMS])
    for one, other in neighbours():
        pair = [COLUMN[one], COLUMN[other]]
        matrix[np.ix_(pair, pair)] += SMOOTHING * np.array([[1, -1], [-1, 1]])
    return matrix


def chance(scores: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores / SCALE)))


def fit(counts: Floats, scores: Floats) -> Floats:
    """Gauss-Newton steps, after the judge's scores have been brought to the scale of the first guess."""
    first = tomllib.loads(Path(__file__).with_name("first-guess.toml").read_text(encoding="utf-8"))
    start = np.array([float(first[name][i]) for name, i in TERMS])
    weights, stiffness = start.copy(), penalty()
    guessed = counts @ start
    wanted = chance(scores * guessed.std() / scores.std())
    for _ in range(6):
        guess = chance(counts @ weights)
        slopes = counts * (guess * (1 - guess) / SCALE)[:, None]
        gradient = slopes.T @ (wanted - guess) - stiffness @ (weights - start)
        weights += np.linalg.solve(slopes.T @ slopes + stiffness, gradient)
    return weights


def render(weights: Floats, totals: Floats) -> str:
    def values(name: str, low: int, high: int) -> list[int]:
        first = COLUMN[name, 0]
        return [int(x) for x in np.clip(np.rint(weights[first : first + LENGTHS[name]]), low, high)]

    small = {name: values(name, 0, spec[1]) for name, spec in BYTES.items()}
    usual = [0] * 7
    for kind, names in MERITS.items():
        earned = sum(small[name][0] * totals[COLUMN[name, 0]] for name in names)
        usual[kind] = round(earned / totals[COLUMN["WORTH", kind]])
    worth = [value + merit for value, merit in zip(values("WORTH", 0, 1500), usual, strict=True)]
    placement = values("PLACEMENT", -100, 127)

    lines = [
        "// Every weight of the score, in hundredths of a pawn. tools/fit.py writes this file.",
        "",
        f"pub enum Table {{ {', '.join(TABLES)} }}",
        "",
        "// The ending begins when neither side has more than this in pieces, counted in pawns.",
        f"pub const ENDING_FORCE: u8 = {ENDING_FORCE};",
        "",
        f"pub const WORTH: [i16; 7] = {worth};",
        "",
        "// Each group of four is a rank, from the owner's first: files a to d, or h to e.",
        "pub const PLACEMENT: [[i8; 32]; 8] = [",
    ]
    for table, title in enumerate(TABLES):
        ranks = ["".join(f"{x:4}," for x in placement[table * 32 + 4 * rank :][:4]) for rank in range(8)]
        lines += [f"    [ // {title}", *("       " + "   ".join(ranks[i : i + 4]) for i in (0, 4)), "    ],"]
    lines += ["];", ""]
    for name, (length, _, comment) in BYTES.items():
        lines += [f"// {comment}"] * bool(comment)
        declared = f"u8 = {small[name][0]}" if length == 1 else f"[u8; {length}] = {small[name]}"
        lines.append(f"pub const {name}: {declared};")
    lines += [
        "// What these last terms give a piece on average. WORTH includes it, for an engine that leaves them out.",
        f"pub const USUAL_MERIT: [u8; 7] = {usual};",
    ]
    return "\n".join(lines)


def main() -> None:
    counts, scores, totals = read()
    print(f"{len(scores)} positions", file=sys.stderr)
    print(render(fit(counts, scores), totals))


if __name__ == "__main__":
    main()
