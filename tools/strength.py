"""Two measures of a UCI engine that a match does not give.

    strength.py "ply8 uci --target c64" --seconds 15 endings
    strength.py "ply8 uci --target c64" --seconds 30 tactics wac200.epd

`endings` gives the engine a king and the men named (Q and R unless `--men` says others) against Stockfish's bare king,
in 20 seeded positions each that Stockfish holds to be won. It fails unless all are mated within the fifty moves and
without a repetition. `tactics` counts the best moves found, and the nodes searched.
"""

import argparse
import random
import shlex
import shutil
import sys

import chess
from chess.engine import INFO_BASIC, Cp, Limit, SimpleEngine

POSITIONS = 20
DEFENCE = Limit(nodes=3000)
WON = Cp(500)


def won_position(men: str, dice: random.Random, judge: SimpleEngine) -> chess.Board:
    while True:
        board = chess.Board(None)
        for square, letter in zip(dice.sample(chess.SQUARES, len(men)), men, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        if board.is_valid() and judge.analyse(board, DEFENCE)["score"].white() >= WON:
            return board


def is_mated(board: chess.Board, engine: SimpleEngine, limit: Limit, defender: SimpleEngine) -> bool:
    while not (board.is_game_over() or board.is_fifty_moves() or board.is_repetition(3)):
        player, player_limit = (engine, limit) if board.turn == chess.WHITE else (defender, DEFENCE)
        move = player.play(board, player_limit).move
        assert move is not None
        board.push(move)
    return board.is_checkmate()


def endings(engine: SimpleEngine, limit: Limit, armies: list[str], stockfish: str) -> bool:
    all_won = True
    with SimpleEngine.popen_uci(stockfish, timeout=None) as defender:
        # Only the classical score of Stockfish 15 knows which of these endings are won, however far off the mate is.
        defender.configure({"Use NNUE": False})
        for men in armies:
            dice = random.Random(1)
            boards = [won_position("Kk" + men, dice, defender) for _ in range(POSITIONS)]
            lengths = [board.fullmove_number for board in boards if is_mated(board, engine, limit, defender)]
            print(f"K{men} v K: {len(lengths)} of {POSITIONS} mated, in at most {max(lengths, default=0)} moves")
            all_won &= len(lengths) == POSITIONS
    return all_won


def tactics(engine: SimpleEngine, limit: Limit, path: str) -> None:
    with open(path, encoding="utf-8-sig") as file:
        problems = [chess.Board.from_epd(line) for line in file if line.strip()]
    solved, nodes, seconds = 0, 0, 0.0
    for board, operations in problems:
        answers = operations["bm"]
        assert isinstance(answers, list)
        played = engine.play(board, limit, info=INFO_BASIC)
        solved += played.move in answers
        nodes += played.info.get("nodes", 0)
        seconds += played.info.get("time", 0.0)
    print(f"{solved} of {len(problems)} solved, at {nodes / max(seconds, 0.001):.1f} nodes a second")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", help="the command line of a UCI engine")
    limits = parser.add_mutually_exclusive_group(required=True)
    limits.add_argument("--seconds", type=float, help="a move, in emulated time")
    limits.add_argument("--nodes", type=int, help="a move")
    measures = parser.add_subparsers(dest="measure", required=True)
    endings_parser = measures.add_parser("endings")
    endings_parser.add_argument("--men", nargs="+", default=["Q", "R"], help="such as P, BB or BN")
    endings_parser.add_argument("--stockfish", default=shutil.which("stockfish") or "/usr/games/stockfish")
    measures.add_parser("tactics").add_argument("epd")
    args = parser.parse_args()
    limit = Limit(time=args.seconds, nodes=args.nodes)
    with SimpleEngine.popen_uci(shlex.split(args.engine), timeout=None) as engine:
        if args.measure == "endings":
            return 0 if endings(engine, limit, args.men, args.stockfish) else 1
        tactics(engine, limit, args.epd)
    return 0


if __name__ == "__main__":
    sys.exit(main())
