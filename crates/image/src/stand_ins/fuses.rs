//! A fuse map for the 82S100 that MAME uses as the C64's address decoder, made from the banking rules.

const INPUTS: [&str; 16] = [
    "cas", "loram", "hiram", "charen", "va14", "a15", "a14", "a13", "a12", "ba", "vic", "read", "exrom",
    "game", "va13", "va12",
];
const OUTPUTS: [&str; 8] = ["no-ram", "basic", "kernal", "characters", "colour", "io", "roml", "romh"];
const TERMS: usize = 48;

/// The outputs that each term drives, and the inputs that it needs high, or with `!` low.
const RULES: [(&str, &str); 23] = [
    ("no-ram basic", "!vic a15 !a14 a13 read loram hiram game"),
    ("no-ram kernal", "!vic a15 a14 a13 read hiram game"),
    ("no-ram kernal", "!vic a15 a14 a13 read hiram !game !exrom"),
    ("no-ram characters", "!vic a15 a14 !a13 a12 read !charen hiram game"),
    ("no-ram characters", "!vic a15 a14 !a13 a12 read !charen loram game"),
    ("no-ram characters", "!vic a15 a14 !a13 a12 read !charen hiram !game !exrom"),
    ("no-ram characters", "vic va14 !va13 va12 game"),
    ("no-ram characters", "vic va14 !va13 va12 !game !exrom"),
    ("no-ram io", "!vic a15 a14 !a13 a12 charen hiram game"),
    ("no-ram io", "!vic a15 a14 !a13 a12 charen loram game"),
    ("no-ram io", "!vic a15 a14 !a13 a12 charen hiram !game !exrom"),
    ("no-ram io", "!vic a15 a14 !a13 a12 charen loram !game !exrom"),
    ("colour", "!vic a15 a14 !a13 a12 !read"),
    ("no-ram roml", "!vic a15 !a14 !a13 read loram hiram !exrom"),
    ("no-ram romh", "!vic a15 !a14 a13 read hiram !game !exrom"),
    // Ultimax
    ("no-ram io", "!vic a15 a14 !a13 a12 !game exrom"),
    ("no-ram roml", "!vic a15 !a14 !a13 !game exrom"),
    ("no-ram romh", "!vic a15 a14 a13 !game exrom"),
    ("no-ram romh", "vic va13 va12 !game exrom"),
    ("no-ram", "!vic a15 !game exrom"),
    ("no-ram", "!vic a14 !game exrom"),
    ("no-ram", "!vic a13 !game exrom"),
    ("no-ram", "!vic a12 !game exrom"),
];

/// MAME's binary form of a JEDEC file: the number of fuses, then one bit each, set if it is blown.
pub fn c64_decoder() -> Vec<u8> {
    let has = |list: &str, word: &str| list.split(' ').any(|item| item == word);
    let mut blown = Vec::new();
    for term in 0..TERMS {
        let (outputs, inputs) = RULES.get(term).copied().unwrap_or_default();
        blown.extend(INPUTS.iter().flat_map(|pin| [!has(inputs, &format!("!{pin}")), !has(inputs, pin)]));
        blown.extend(OUTPUTS.map(|pin| !has(outputs, pin)));
    }
    // All outputs but the first are active low.
    blown.extend(OUTPUTS.map(|pin| pin != OUTPUTS[0]));
    let bytes = blown.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit)));
    (blown.len() as u32).to_be_bytes().into_iter().chain(bytes).collect()
}
