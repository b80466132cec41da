//! The training run of a speed build executes the assembly of extern functions.

use ply8_build::{Opt, Options, Toolchain, TrainingProfile};

use crate::folder::{Folder, Repository};

const DECLARATIONS: &str = "
extern fn flip(address: u16, bits: u8);
extern fn ways_at(index: u8) -> u8;
";
/// In micro's `board.ply`: what makes every move, and what tells who attacks. Each is then given as a call.
const HOT: [(&str, &str); 2] = [
    ("men[chess::index(square)] ^= bits", "flip(address_of(men) + chess::index(square) as u16, bits)"),
    ("WAYS_OF_KIND[men[chess::index(square)] & KIND]", "ways_at(chess::index(square))"),
];

const Z80: &str = "
        import men, WAYS_OF_KIND
        export flip, ways_at
        section flip
flip:   ld a,(hl)
        xor e
        ld (hl),a
        ret
        section ways_at
ways_at: ld h,0
        ld de,men
        add hl,de
        ld a,(hl)
        and 7
        ld l,a
        ld h,0
        ld de,WAYS_OF_KIND
        add hl,de
        ld l,(hl)
        ret
";
const MOS6502: &str = "
        import men, WAYS_OF_KIND
        export flip, ways_at
        section pointer, zeropage
pointer: ds 2
        section routines
flip:   sta pointer
        stx pointer+1
        tya
        ldy #0
        eor (pointer),y
        sta (pointer),y
        rts
ways_at: tax
        lda men,x
        and #7
        tax
        lda WAYS_OF_KIND,x
        rts
";
const F8: &str = "
        import men, WAYS_OF_KIND
        export flip, ways_at
        section routines
flip:   lr a,0
        com
        ai men & 255
        com
        lr 0,a
        dci men
        adc
        lm
        xs 2
        lr 2,a
        dci men
        lr a,0
        adc
        lr a,2
        st
        pop
ways_at: dci men
        lr a,0
        adc
        lm
        ni 7
        dci WAYS_OF_KIND
        adc
        lm
        lr 0,a
        pop
";
const I8086: &str = "
        extern men, WAYS_OF_KIND
        global flip, ways_at
        section .text
flip:   mov si,ax
        xor [si],dl
        ret
ways_at: mov ah,0
        mov si,ax
        mov al,[si+men]
        and al,7
        mov si,ax
        mov al,[si+WAYS_OF_KIND]
        ret
";

/// A copy of micro, whose board and one table are pinned.
struct Engine {
    folder: Folder,
    board: String,
}

impl Engine {
    fn new() -> Engine {
        let folder = Folder::with(&[]);
        folder.run("new mine --from micro").exits(0);
        let mut board = String::from_utf8(folder.read("mine/board.ply")).unwrap() + DECLARATIONS;
        for pinned in ["pub var men:", "pub const WAYS_OF_KIND:"] {
            board = replaced(&board, pinned, &format!("#[align(1)] {pinned}"));
        }
        Engine { folder, board: replaced(&board, "WAYS_OF_KIND[man & KIND]", HOT[1].0) }
    }

    /// Everything else has the same place in the file either way, since counts are kept by place.
    fn write(&self, assembly: Option<&str>) {
        let choose = |board: String, (in_ply, call)| {
            replaced(&board, in_ply, &format!("{:60}", if assembly.is_some() { call } else { in_ply }))
        };
        self.folder.write("mine/board.ply", HOT.into_iter().fold(self.board.clone(), choose));
        self.folder.write("hot.asm", assembly.unwrap_or(""));
    }

    fn train(&self, target: &str, assembly: Option<&str>) -> TrainingProfile {
        self.write(assembly);
        let toolchain = Toolchain::new(Repository, Repository);
        let mut options = options(&self.folder, "mine/engine.ply");
        options.engine = Some("micro".into());
        toolchain.train(&toolchain.target(target).unwrap(), &options).unwrap()
    }
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replacen(old, new, 1)
}

fn options(folder: &Folder, file: &str) -> Options {
    let path = |name| folder.path(name).display().to_string();
    let mut options = Options::default();
    (options.file, options.assembly, options.opt) =
        (Some(path(file)), vec![path("hot.asm")], Some(Opt::Speed));
    options
}

#[test]
fn an_engine_has_the_same_counts_with_its_routines_in_assembly() {
    let engine = Engine::new();
    for (assembly, targets) in [
        (Z80, &["z80", "cpm", "trs80", "savant", "robot-adversary", "videopac"][..]),
        (MOS6502, &["6502", "c64", "c128", "constellation", "super-sensor-iv"]),
        (F8, &["f8", "microchess", "channel-f"]),
        (I8086, &["8086", "ibm-pc"]),
    ] {
        for target in targets {
            let in_ply = engine.train(target, None);
            assert!(engine.train(target, Some(assembly)) == in_ply, "{target}");
            assert!(in_ply != TrainingProfile::default());
        }
        let command = format!("build mine --engine micro --asm hot.asm --opt speed --target {}", targets[0]);
        let ran = engine.folder.run(&command).exits(0);
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    }
}

#[test]
fn assembly_that_needs_more_than_memory_ends_the_training_with_its_cause() {
    let engine = Engine::new();
    let toolchain = Toolchain::new(Repository, Repository);
    for (instruction, cause) in [
        ("out (7),a", "a write to unconnected port $07"),
        ("jr flip", "it has not returned after 20000000 cycles"),
        ("call main", "it uses `main`"),
    ] {
        let assembly = replaced(Z80, "xor e", instruction).replace("import men", "import main, men");
        engine.write(Some(&assembly));
        let trained = toolchain.train(&toolchain.target("z80").unwrap(), &options(&engine.folder, "mine"));
        let headline = trained.unwrap_err().headline();
        assert!(["`flip`", cause, "board.ply:"].iter().all(|part| headline.contains(part)), "{headline}");
    }
}

#[test]
fn a_program_that_only_computes_is_tried_with_its_assembly() {
    let program = "
        extern fn next(n: u8) -> u8;
        fn main(input: u8) -> u16 {
            var sum: u16 = 0;
            for i in 0..200 {
                if next(i) == input { sum = sum * 100 + 1; } else { sum += i as u16 * 10; }
            }
            sum
        }";
    let routine = |body| format!(" export next\n section next\nnext: {body}\n ret\n");
    let (folder, toolchain) = (Folder::with(&[("p.ply", program)]), Toolchain::new(Repository, Repository));
    // They are equally long, and the first makes the `else` cold.
    let [always, seldom] = ["ld l,5", "ld h,5"].map(|body| {
        folder.write("hot.asm", routine(body));
        let build = toolchain.build(&toolchain.target("z80").unwrap(), &options(&folder, "p.ply")).unwrap();
        build.images()[0].bytes.clone()
    });
    assert!(always.iter().zip(&seldom).filter(|(one, other)| one != other).count() > 1);
}
