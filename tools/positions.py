"""Makes the tuning data: an engine plays itself, and Stockfish scores the quiet positions of those games.

    positions.py "ply8 uci --target 6502 --engine mychess" --games 500 > positions.txt

Each line is a FEN, a semicolon, and the score for White. The same arguments and engines give the same lines.
"""

import argparse
import random
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.pgn

BOOK = Path(__file__).parents[1] / "engine-src/book.pgn"
LONGEST_GAME = 160
LONGEST_SHUFFLE = 16
# Random moves bring in the bad squares and uneven material that a search meets and good play does not.
BLUNDER_RATE = 0.02
DECIDED = 900


def book_lines() -> list[list[chess.Move]]:
    with BOOK.open(encoding="utf-8") as file:
        return [list(game.mainline_moves()) for game in iter(lambda: chess.pgn.read_game(file), None) if game]


@dataclass
class Verdict:
    move: chess.Move
    score: int | None
    """For the side to move; None for a mate."""


class Engine:
    """A UCI engine that is asked about many positions at a time, which spares most of the waiting on pipes."""

    BATCH = 200  # few enough that the questions fit a pipe

    def __init__(self, command: str, limit: str) -> None:
        self.process = subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.limit = limit

    def ask(self, fens: list[str]) -> list[Verdict]:
        assert self.process.stdin
        verdicts = []
        for first in range(0, len(fens), self.BATCH):
            batch = fens[first : first + self.BATCH]
            self.process.stdin.write("".join(f"position fen {fen}\ngo {self.limit}\n" for fen in batch))
            self.process.stdin.flush()
            verdicts += [self.read_verdict() for _ in batch]
        return verdicts

    def read_verdict(self) -> Verdict:
        assert self.process.stdout
        score = None
        for line in self.process.stdout:
            words = line.split()
            if "score" in words:
                score = int(words[words.index("cp") + 1]) if "cp" in words else None
            if words[:1] == ["bestmove"]:
                return Verdict(chess.Move.from_uci(words[1]), score)
        raise SystemExit(f"{self.process.args!r} ended without a move")


def opening(lines: list[list[chess.Move]], dice: random.Random) -> chess.Board:
    board, line = chess.Board(), dice.choice(lines)
    for move in line[: dice.randrange(2, len(line))]:
        board.push(move)
    return board


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", help="the command line of the UCI engine that plays")
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--depth", type=int, default=2, help="of the player's searches")
    parser.add_argument("--judge-depth", type=int, default=4, help="of Stockfish's searches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stockfish", default="/usr/games/stockfish")
    args = parser.parse_args()
    dice = random.Random(args.seed)
    player, judge = Engine(args.engine, f"depth {args.depth}"), Engine(args.stockfish, f"depth {args.judge_depth}")
    lines = book_lines()
    games = [opening(lines, dice) for _ in range(args.games)]
    for ply in range(LONGEST_GAME):
        fens = [board.fen() for board in games]
        going_on = []
        for board, fen, verdict, reply in zip(games, fens, judge.ask(fens), player.ask(fens), strict=True):
            if verdict.score is None or abs(verdict.score) > DECIDED:
                continue
            if not (board.is_check() or board.is_capture(verdict.move) or verdict.move.promotion):
                print(f"{fen};{verdict.score if board.turn == chess.WHITE else -verdict.score}")
            blunders = ply < 2 or dice.random() < BLUNDER_RATE
            board.push(dice.choice(list(board.legal_moves)) if blunders else reply.move)
            if board.halfmove_clock < LONGEST_SHUFFLE and any(board.legal_moves):
                going_on.append(board)
        games = going_on


if __name__ == "__main__":
    main()
