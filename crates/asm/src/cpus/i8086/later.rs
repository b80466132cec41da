//! What later chips added, so that it is refused by name and never taken for a label.

const MNEMONICS: [(&str, &str); 6] = [
    ("an 80186", "bound enter insb insw leave outsb outsw popa popaw pusha pushaw"),
    ("an 80286", "arpl clts lar lgdt lidt lldt lmsw loadall lsl ltr sgdt sidt sldt smsw str verr verw"),
    (
        "an 80386",
        "a32 bsf bsr bt btc btr bts cdq cmpsd cwde fs gs icebp insd int1 iretd jecxz lfs lgs lodsd lss movsd movsx \
         movzx o32 outsd popad popfd pushad pushfd scasd shld shrd stosd",
    ),
    ("an 80486", "bswap cmpxchg cpuid invd invlpg wbinvd xadd"),
    ("a Pentium or later", "cmpxchg8b emms pause rdmsr rdpmc rdrand rdtsc rsm sysenter ud0 ud1 ud2 wrmsr"),
    (
        "a coprocessor",
        "f2xm1 fabs fadd faddp fbld fbstp fchs fclex fcom fcomi fcomip fcomp fcompp fcos fdecstp fdisi fdiv fdivp \
         fdivr fdivrp feni ffree fiadd ficom ficomp fidiv fidivr fild fimul fincstp finit fist fistp fisub fisubr \
         fld fld1 fldcw fldenv fldl2e fldl2t fldlg2 fldln2 fldpi fldz fmul fmulp fnclex fndisi fneni fninit fnop \
         fnsave fnstcw fnstenv fnstsw fpatan fprem fprem1 fptan frndint frstor fsave fscale fsetpm fsin fsincos \
         fsqrt fst fstcw fstenv fstp fstsw fsub fsubp fsubr fsubrp ftst fucom fucomp fucompp fxam fxch fxtract \
         fyl2x fyl2xp1",
    ),
];

const REGISTERS: &str = "eax ebx ecx edx esi edi ebp esp fs gs cr0 cr2 cr3 cr4 dr0 dr1 dr2 dr3 dr6 dr7";

/// Why a word in lower case that some x86 has as a mnemonic is none here.
pub fn refusal(word: &str) -> Option<String> {
    let is_conditional = |stem| {
        let jump = word.strip_prefix(stem).map(|condition| format!("j{condition} {{rel}}"));
        jump.is_some_and(|jump| ply8_isa::Cpu::I8086.form(&jump).is_some())
    };
    let chip = match MNEMONICS.iter().find(|(_, names)| names.split(' ').any(|name| name == word)) {
        Some((chip, _)) => chip,
        None if is_conditional("set") => "an 80386",
        None if is_conditional("cmov") => "a Pentium Pro",
        None if word == "salc" => {
            return Some("`salc` is not a documented instruction; it is `db 0xd6`".into());
        }
        None => return None,
    };
    Some(format!("`{word}` needs {chip}, and this is for the 8086"))
}

pub fn is_register(word: &str) -> bool {
    REGISTERS.split(' ').any(|name| name.eq_ignore_ascii_case(word))
}
