//! How readers go wrong within one token.

/// Of all slips at a character, about these shares are of each kind.
pub const CONFUSED: f32 = 0.3;
pub const DROPPED: f32 = 0.25;
const ADDED: f32 = 0.03;
const OTHER: f32 = 0.01;
/// Slips come together, so a second one in a token is not as rare as the first.
const ONE_MORE: f32 = 1.5;

const ALIKE: &str = "ao ec eo co nu hb hn il it lt tf ij uv vy gq od oq cg ef pr \
    38 56 17 08 68 89 35 27";
/// No label means one of these for the other, outside a code that mixes letters and digits.
const LETTER_FOR_DIGIT: &str = "o0 l1 i1 s5 z2 b8 b6 g6 g9 q9 d0 a4 t7 t1";
const TWO_FOR_ONE: [(char, char, char); 8] = [
    ('r', 'n', 'm'),
    ('i', 'n', 'm'),
    ('c', 'l', 'd'),
    ('v', 'v', 'w'),
    ('i', 'i', 'u'),
    ('l', 'i', 'h'),
    ('r', 'i', 'n'),
    ('s', 's', 'ß'),
];

/// One mark for all that look much the same.
pub fn shape(mark: char) -> char {
    match mark {
        'o' => '0',
        'l' | 'i' => '1',
        's' => '5',
        'z' => '2',
        'b' => '8',
        '-' => ' ',
        other => other,
    }
}

fn is_listed(a: char, b: char, pairs: &str) -> bool {
    let is_pair = |pair: &[u8]| [(a, b), (b, a)].contains(&(pair[0].into(), pair[1].into()));
    pairs.as_bytes().chunks(3).any(is_pair)
}

/// The likeliest way to misread one token as another.
#[derive(Clone, Copy)]
pub struct Misreading {
    /// Its share of all slips at that place.
    pub share: f32,
    /// Not counting letters read for the digits they look like, or the reverse.
    pub edits: u8,
    /// Something was added, or taken for a character that does not look like it.
    pub is_unusual: bool,
}

impl Misreading {
    const NONE: Self = Self { share: 1.0 / ONE_MORE, edits: 0, is_unusual: false };

    pub fn of(share: f32) -> Self {
        Self::NONE.and(share)
    }

    pub fn and(self, share: f32) -> Self {
        Self {
            share: self.share * share * ONE_MORE,
            edits: self.edits.saturating_add(1),
            is_unusual: self.is_unusual || share < DROPPED,
        }
    }

    /// In a code, a hexadecimal letter may be meant.
    pub fn between(meant: &[char], read: &[char], is_code: bool) -> Self {
        // What both begin and end with needs no search, but for a mark that may be in a ligature.
        let alike = |pairs: &mut dyn Iterator<Item = (&char, &char)>| {
            pairs.take_while(|(a, b)| a == b).count().saturating_sub(1)
        };
        let head = alike(&mut meant.iter().zip(read));
        let (meant, read) = (&meant[head..], &read[head..]);
        let tail = alike(&mut meant.iter().rev().zip(read.iter().rev()));
        let (meant, read) = (&meant[..meant.len() - tail], &read[..read.len() - tail]);
        let width = read.len() + 1;
        let mut best = vec![Self::NONE; (meant.len() + 1) * width];
        for (row, column) in (1..best.len()).map(|cell| (cell / width, cell % width)) {
            let from = |up: usize, left: usize| best[(row - up) * width + column - left];
            let is_ligature = |two: &[char], one: &[char]| match (two, one) {
                ([.., first, second], [.., one]) => TWO_FOR_ONE.contains(&(*first, *second, *one)),
                _ => false,
            };
            let (meant, read) = (&meant[..row], &read[..column]);
            let replaced = meant.last().zip(read.last()).map(|(&a, &b)| match () {
                () if a == b => from(1, 1),
                () if is_listed(a, b, ALIKE) => from(1, 1).and(CONFUSED),
                () if !is_listed(a, b, LETTER_FOR_DIGIT) => from(1, 1).and(OTHER),
                () if is_code && a.max(b).is_ascii_hexdigit() => from(1, 1).and(CONFUSED),
                () => from(1, 1),
            });
            let ways = [
                replaced,
                (row > 0).then(|| from(1, 0).and(DROPPED)),
                (column > 0).then(|| from(0, 1).and(ADDED)),
                is_ligature(meant, read).then(|| from(2, 1).and(CONFUSED)),
                is_ligature(read, meant).then(|| from(1, 2).and(CONFUSED)),
            ];
            let likeliest = ways.into_iter().flatten().max_by(|a, b| a.share.total_cmp(&b.share));
            best[row * width + column] = likeliest.unwrap_or(Self::NONE);
        }
        best[best.len() - 1]
    }
}
