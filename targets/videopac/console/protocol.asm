; Requests to the module; ../module.ply is the other side. A square, rank * 16 + file, is a request too:
; it selects the square, and the reply is the man on it, a kind plus BLACK_MAN.

READ_LOW        equ $08         ; + a place in the report
READ_HIGH       equ $18
PUT             equ $28         ; + kind, + 16 for Black: on the selected square
PLAY            equ $48         ; + promotion: between the last two squares. 0 refused, 1 made, 2 needs a piece
SET_LEVEL       equ $58         ; + level
TICK            equ $68         ; the clock of a search. The reply is its depth, or has bit 6 set at its end
STOP            equ $69
THINK           equ $6A
HINT            equ $6B
STATUS          equ $6C         ; the reply is outcome * 4 + check * 2 + the side to move
LEVEL           equ $6D
TAKE_BACK       equ $6E         ; 0 refused
NEW_GAME        equ $6F
FINISH          equ $78         ; + the side to move: ends a set-up. 0 refused
CLEAR           equ $7A

REPORT_FROM     equ 0
REPORT_TO       equ 1
REPORT_PIECE    equ 2
REPORT_SCORE    equ 3           ; two bytes, low first

KNIGHT          equ 2
QUEEN           equ 5
KING            equ 6
BLACK_MAN       equ 8
NOWHERE         equ $88

MATE            equ 1           ; outcomes
STALEMATE       equ 2
MATING          equ 29900       ; the lowest score that stands for a mate
MATE_SCORE      equ 30000       ; less the plies to the mate
ENDLESS         equ 6           ; the level
