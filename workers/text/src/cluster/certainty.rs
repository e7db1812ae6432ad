//! Texts that need no copies to vouch for them: a person's, and print that its code bears out.

use super::Transcript;
use crate::labels::LONGEST_TEXT;
use crate::wording::VOUCHED;

static CERTAIN: [f32; LONGEST_TEXT] = [1.0; LONGEST_TEXT];

fn shape(character: char) -> char {
    match character {
        'O' => '0',
        'I' | 'l' => '1',
        other => other,
    }
}

impl<'a> Transcript<'a> {
    /// None if the text is empty or too long.
    pub fn certain(text: &'a str, code: &'a str) -> Option<Self> {
        let confidences = CERTAIN.get(..text.chars().count())?;
        (!text.is_empty()).then_some(Self { text, confidences, code, stands_alone: false })
    }

    /// The certain text, if the code spells out all that the reader doubted. Where the print is
    /// the code and no more, that also settles O against 0 and I against 1.
    pub fn settled_by_code(self) -> Option<Self> {
        let coded = Vec::from_iter(self.code.chars().filter(|sign| !sign.is_whitespace()));
        if coded.is_empty() || self.stands_alone {
            return None;
        }
        let read = self.text.chars().zip(self.confidences.iter().copied());
        let (read, confidences): (Vec<char>, Vec<f32>) =
            read.filter(|(character, _)| !character.is_whitespace()).unzip();
        if read != coded && read.iter().copied().map(shape).eq(coded.iter().copied().map(shape)) {
            return Self::certain(self.code, self.code);
        }
        let start = read.windows(coded.len()).position(|window| window == coded)?;
        let mut rest = confidences[..start].iter().chain(&confidences[start + coded.len()..]);
        Self::certain(self.text, self.code).filter(|_| rest.all(|&sure| sure >= VOUCHED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_settles_only_what_it_spells() {
        let settled = |text: &str, doubted: usize| {
            let confidences =
                &Vec::from_iter((0..text.len()).map(|at| if at == doubted { 0.5 } else { 1.0 }));
            let read = Transcript { text, confidences, code: "ZO0123", stands_alone: false };
            read.settled_by_code().map(|settled| settled.text.to_string())
        };
        assert_eq!(settled("Z00123", 1).unwrap(), "ZO0123");
        assert_eq!(settled("Mus.\nZO 0123", 6).unwrap(), "Mus.\nZO 0123");
        assert_eq!([settled("Mus.\nZO0123", 1), settled("ZO0128", 5)], [None, None]);
    }

    #[test]
    fn a_code_settles_no_text_without_confidences() {
        let unrated = Transcript { text: "Mus. ZO0123", code: "ZO0123", ..Transcript::default() };
        assert!(unrated.settled_by_code().is_none());
    }
}
