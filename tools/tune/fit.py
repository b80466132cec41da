"""Fits every weight of the score to the positions on standard input, and prints weights.ply.

    fit.py < positions.txt > engine-src/common/weights.ply

Scores are compared as chances of winning, by least squares. A square that is seldom seen is drawn towards its
neighbours. The present weights play no part. Every tenth position is kept aside, and the error on those is reported.
"""

import sys

import chess
import numpy as np
from features import ENDING_FORCE, Term, is_hunt, white_terms
from numpy.typing import NDArray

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
KNIGHT = 325.0
SMOOTHING = 2e-5
SHRINKING = 2e-6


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


def penalty() -> Floats:
    matrix = np.diag([1e-9 if name == "WORTH" else SHRINKING for name, _ in TERMS])
    for i in range(LENGTHS["PLACEMENT"]):
        is_pawn = TABLES[i // 32].endswith("Pawn")
        rank = i % 32 // 4
        if is_pawn and rank in (0, 7):
            continue
        neighbours = [i + 1] * (i % 4 < 3) + [i + 4] * (rank < (5 if is_pawn else 7))
        for j in neighbours:
            pair = [COLUMN["PLACEMENT", i], COLUMN["PLACEMENT", j]]
            matrix[np.ix_(pair, pair)] += SMOOTHING * np.array([[1, -1], [-1, 1]])
    return matrix


def chance(scores: Floats) -> Floats:
    return 1 / (1 + np.exp(-scores / SCALE))


def fit(counts: Floats, scores: Floats) -> Floats:
    """Gauss-Newton steps. A byte that comes out negative is held at zero from then on."""
    weights, stiffness = np.zeros(len(TERMS)), penalty()
    for step in range(12):
        guess = chance(counts @ weights)
        slopes = counts * (guess * (1 - guess) / SCALE)[:, None]
        gradient = slopes.T @ (chance(scores) - guess) - stiffness @ weights
        weights += np.linalg.solve(slopes.T @ slopes + stiffness, gradient)
        for column, (name, _) in enumerate(TERMS):
            if step >= 5 and name in BYTES and weights[column] < 0:
                stiffness[column, column] = 1.0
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
        "// Every weight of the score, in hundredths of a pawn. tools/tune/fit.py writes this file.",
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
    aside = np.arange(len(scores)) % 10 == 0
    weights = fit(counts[~aside], scores[~aside])
    error = np.sqrt(np.mean((chance(counts[aside] @ weights) - chance(scores[aside])) ** 2))
    print(f"{len(scores)} positions; error in the chance of winning {error:.4f}", file=sys.stderr)
    knights = slice(COLUMN["PLACEMENT", 32], COLUMN["PLACEMENT", 64])
    knight = weights[COLUMN["WORTH", chess.KNIGHT]] + np.average(weights[knights], weights=totals[knights])
    print(render(weights * KNIGHT / knight, totals))


if __name__ == "__main__":
    main()
