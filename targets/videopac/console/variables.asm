; The 8048's own RAM. The console's other 128 bytes hold a pointer and a colour for each square.

LINE_LENGTH     equ 19
MESSAGE_COLUMN  equ 6           ; the last move stands before it

line            equ 32          ; the text below the board: ASCII - 32, plus an ink
message         equ line + MESSAGE_COLUMN
line_end        equ line + LINE_LENGTH
key             equ 51          ; in ASCII; 0 once it has been taken
frames          equ 52
sound           equ 53          ; goes to the SOUND register, and fades by one step a frame
view            equ 54          ; turns a square into its row and column on the screen, and back
last_from       equ 55
last_to         equ 56
from            equ 57          ; the move that is being made
to              equ 58
promotion       equ 59
position_status equ 60          ; the last reply to STATUS; in a set-up, the side that is chosen
two_players     equ 61          ; bit 0
next_help       equ 62
depth           equ 62          ; in a search: the last that it has finished
ticks           equ 63          ; the frames that the module has been told of
; Flag F1 is set during a set-up.

WHITE_BELOW     equ $70
BLACK_BELOW     equ $07

PLAIN           equ $00         ; inks
TYPED           equ $40
NOTICE          equ $80
ALARM           equ $C0

CURSOR          equ '_'
ENTER           equ 13
ERASE           equ 8           ; the CLEAR key

CLICK           equ $E4         ; sounds
CHIME           equ $EF
BUZZ            equ $CF

load    macro   variable
        mov     r1,#variable
        mov     a,@r1
        endm

store   macro   variable
        mov     r1,#variable
        mov     @r1,a
        endm

assign  macro   variable, value
        mov     r1,#variable
        mov     @r1,#value
        endm
