"""The score of engine-src/common/score.ply and mychess/judge.ply, as counts that the weights multiply."""

from collections import Counter

import chess

ENDING_FORCE = 13
PAWNS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
LATE_TABLE = {chess.PAWN: 6, chess.KING: 7}

Term = tuple[str, int]
"""A constant of weights.ply, and an index into it; 0 for a scalar."""


def force(board: chess.Board, side: chess.Color) -> int:
    return sum(PAWNS[kind] * len(board.pieces(kind, side)) for kind in PAWNS if kind != chess.PAWN)


def is_hunt(board: chess.Board) -> bool:
    """Against a bare king the engines use a score that is not tuned."""
    for hunter in chess.COLORS:
        prey = force(board, not hunter) + len(board.pieces(chess.PAWN, not hunter))
        if prey <= 5 and force(board, hunter) >= prey + 4:
            return True
    return False


def white_terms(board: chess.Board) -> Counter[Term]:
    """What White's men earn. For Black's, mirror the board."""
    ending = max(force(board, side) for side in chess.COLORS) <= ENDING_FORCE
    terms: Counter[Term] = Counter()
    for square in chess.SquareSet(board.occupied_co[chess.WHITE]):
        kind = board.piece_type_at(square)
        assert kind is not None
        table = LATE_TABLE.get(kind, kind - 1) if ending else kind - 1
        file, rank = chess.square_file(square), chess.square_rank(square)
        terms["WORTH", kind] += 1
        terms["PLACEMENT", table * 32 + rank * 4 + min(file, 7 - file)] += 1
    add_pawns(terms, board, ending)
    add_pieces(terms, board, ending)
    return terms


def pawn_ranks(board: chess.Board, side: chess.Color, *files: int) -> list[int]:
    pawns = board.pieces(chess.PAWN, side)
    return [chess.square_rank(square) for square in pawns if chess.square_file(square) in files]


def add_pawns(terms: Counter[Term], board: chess.Board, ending: bool) -> None:
    for file in range(8):
        ranks = pawn_ranks(board, chess.WHITE, file)
        if not ranks:
            continue
        terms["DOUBLED", 0] -= len(ranks) > 1
        terms["ISOLATED", 0] -= not pawn_ranks(board, chess.WHITE, file - 1, file + 1)
        guards = pawn_ranks(board, chess.BLACK, file - 1, file, file + 1)
        if max(guards, default=0) <= max(ranks):
            terms["LATE_PASSED" if ending else "PASSED", max(ranks) - 1] += 1


def add_pieces(terms: Counter[Term], board: chess.Board, ending: bool) -> None:
    def reach(square: chess.Square) -> int:
        return chess.popcount(board.attacks_mask(square) & ~board.occupied)

    king, foe_king = board.king(chess.WHITE), board.king(chess.BLACK)
    assert king is not None and foe_king is not None
    bishops = board.pieces(chess.BISHOP, chess.WHITE)
    terms["BISHOP_PAIR", 0] += max(len(bishops) - 1, 0)
    terms["BISHOP_MOBILITY", 0] += sum(map(reach, bishops))
    for rook in board.pieces(chess.ROOK, chess.WHITE):
        terms["ROOK_MOBILITY", 0] += reach(rook)
        file = chess.square_file(rook)
        if not pawn_ranks(board, chess.WHITE, file):
            terms["ROOK_HALF_OPEN" if pawn_ranks(board, chess.BLACK, file) else "ROOK_OPEN", 0] += 1
    for queen in board.pieces(chess.QUEEN, chess.WHITE):
        terms["QUEEN_NEARNESS", 0] += 14 - chess.square_manhattan_distance(queen, foe_king)
    if not ending:
        for file in range(chess.square_file(king) - 1, chess.square_file(king) + 2):
            nearest = min(pawn_ranks(board, chess.WHITE, file), default=7)
            if nearest <= 2:
                terms["SHELTER_NEAR" if nearest == 1 else "SHELTER_FAR", 0] += 1
