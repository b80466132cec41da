"""Makes the openings of `ply8 match`: random walks among the moves that Stockfish finds sound.

    openings.py > crates/drive/data/openings.pgn

No two end in the same position. The same arguments and Stockfish give the same lines.
"""

import argparse
import random
import shutil

import chess
import chess.engine

PLIES = 8
# In centipawns: how much worse than the best a move may be, and how far from level the last position.
SOUND = 35
BALANCED = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--stockfish", default=shutil.which("stockfish") or "/usr/games/stockfish")
    arguments = parser.parse_args()
    dice = random.Random(1)
    choices: dict[str, list[chess.Move]] = {}
    ends: set[str] = set()
    with chess.engine.SimpleEngine.popen_uci(arguments.stockfish) as judge:

        def sound_moves(board: chess.Board) -> list[chess.Move]:
            if board.epd() not in choices:
                lines = judge.analyse(board, chess.engine.Limit(depth=5), multipv=5)
                scores = [line["score"].relative.score(mate_score=10_000) for line in lines]
                sound = zip(lines, scores, strict=True)
                choices[board.epd()] = [line["pv"][0] for line, score in sound if score >= scores[0] - SOUND]
            return choices[board.epd()]

        written = 0
        while written < arguments.count:
            board = chess.Board()
            while board.ply() < PLIES and not board.is_game_over():
                board.push(dice.choice(sound_moves(board)))
            if board.epd() in ends or board.is_check():
                continue
            ends.add(board.epd())
            score = judge.analyse(board, chess.engine.Limit(depth=9))["score"].white()
            if abs(score.score(mate_score=10_000)) <= BALANCED:
                print(chess.Board().variation_san(board.move_stack), "*", flush=True)
                written += 1


if __name__ == "__main__":
    main()
