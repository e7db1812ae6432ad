//! Confidences as whole numbers that add up, in any order, to the same vote.

/// Of a character whose reader gave no confidence. One such copy is not vouched for, and two are.
pub const UNRATED: u8 = 20;
/// That of a confidence of 0.9.
pub const VOUCHED: u8 = 23;

/// Tenths of the natural logarithm of the doubt, negated.
pub fn of(confidence: f32) -> u8 {
    ((-10.0 * (1.0 - confidence).max(0.002).ln()).round() as u8).max(1)
}

pub fn doubt(weight: u8) -> f32 {
    (f32::from(weight) / -10.0).exp()
}
