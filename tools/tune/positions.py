"""Makes the tuning data: an engine plays itself, and Stockfish scores the quiet positions of those games.

    positions.py "ply8 uci --target 6502 --engine mychess" --games 400 > positions.txt

Each line is a FEN, a semicolon, and the score for White. The same arguments and engines give the same lines.
"""

import argparse
import random
import shlex
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.engine
import chess.pgn

BOOK = Path(__file__).parents[2] / "engine-src/book.pgn"
LONGEST_GAME = 160
# Random moves bring in the bad squares and uneven material that a search meets and good play does not.
BLUNDER_RATE = 0.04
DECIDED = 900


def book_lines() -> list[list[chess.Move]]:
    with BOOK.open(encoding="utf-8") as file:
        return [list(game.mainline_moves()) for game in iter(lambda: chess.pgn.read_game(file), None) if game]


def self_play(
    player: chess.engine.SimpleEngine, opening: list[chess.Move], depth: int, dice: random.Random
) -> Iterator[chess.Board]:
    board = chess.Board()
    game = object()
    for move in opening[: dice.randrange(2, len(opening))]:
        board.push(move)
    start = board.ply()
    while board.ply() < LONGEST_GAME and not board.is_game_over() and not board.is_repetition(2):
        yield board
        if board.ply() < start + 2 or dice.random() < BLUNDER_RATE:
            board.push(dice.choice(list(board.legal_moves)))
        else:
            answer = player.play(chess.Board(board.fen()), chess.engine.Limit(depth=depth), game=game).move
            assert answer is not None
            board.push(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", help="the command line of the UCI engine that plays")
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--depth", type=int, default=2, help="of the player's searches")
    parser.add_argument("--nodes", type=int, default=1500, help="of Stockfish's searches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stockfish", default="/usr/games/stockfish")
    args = parser.parse_args()
    dice = random.Random(args.seed)
    openings = book_lines()
    start = chess.engine.SimpleEngine.popen_uci
    with start(shlex.split(args.engine)) as player, start(args.stockfish) as judge:
        for _ in range(args.games):
            for board in self_play(player, dice.choice(openings), args.depth, dice):
                if board.is_check():
                    continue
                verdict = judge.analyse(chess.Board(board.fen()), chess.engine.Limit(nodes=args.nodes))
                score, best = verdict["score"].white().score(), verdict["pv"][0]
                if score is None or abs(score) > DECIDED:
                    break
                if not board.is_capture(best) and not best.promotion:
                    print(f"{board.fen()};{score}")


if __name__ == "__main__":
    main()
