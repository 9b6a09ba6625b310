//! The rules for a C game's inputs.

use instep_sim::limits;
use instep_sim::simulation::{Field, InputRules};

use crate::InstepGame;
use crate::boundary::error::{Result, bad_argument};

/// The kinds of `InstepControl`.
#[repr(u32)]
pub enum InstepControlKind {
    /// Each bit is a button. Every press is played, however short.
    Buttons = 0,
    /// A stick or a position, as a little-endian number. Its latest value is played.
    Analog = 1,
}

/// One part of an input.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InstepControl {
    /// An `InstepControlKind`.
    pub kind: u32,
    /// Its bytes, from 1 to 16.
    pub width: u32,
}

pub struct Inputs {
    /// `None` if they may have any size.
    size: Option<usize>,
    pub idle: Vec<u8>,
    are_commands: bool,
    fields: Vec<Field>,
}

impl Inputs {
    pub unsafe fn of(game: &InstepGame) -> Result<Self> {
        let (size, most) = (game.input_size as usize, limits::INPUT_BYTES);
        if size > most {
            return Err(bad_argument(format!("input_size is {size}, and can be at most {most}")));
        }
        let fields = match game.controls.is_null() {
            true => Vec::new(),
            false => unsafe { fields(game.controls, size) }?,
        };
        let (idle, are_commands) = (vec![0; size], game.commands);
        Ok(Self { size: (size > 0).then_some(size), idle, are_commands, fields })
    }

    /// Refuses a local input for which the other players would remove this one.
    pub fn check(&self, size: usize) -> Result {
        match self.size {
            Some(wanted) if wanted != size => Err(bad_argument(format!(
                "the input has {size} bytes, and the game's input_size is {wanted}"
            ))),
            _ => Ok(()),
        }
    }
}

unsafe fn fields(controls: *const InstepControl, size: usize) -> Result<Vec<Field>> {
    let (mut fields, mut total) = (Vec::new(), 0);
    while total <= size {
        let InstepControl { kind, width } = unsafe { controls.add(fields.len()).read() };
        let width = width as usize;
        fields.push(match width {
            0 if total == size => return Ok(fields),
            0 => break,
            1..=16 if kind == InstepControlKind::Buttons as u32 => Field::Buttons(width),
            1..=16 if kind == InstepControlKind::Analog as u32 => Field::Analog(width),
            _ => return Err(bad_argument(format!("no control has kind {kind} and width {width}"))),
        });
        total += width;
    }
    Err(bad_argument(format!("the widths of the controls do not add up to input_size, {size}")))
}

impl InputRules for Inputs {
    fn idle(&self) -> Vec<u8> {
        self.idle.clone()
    }

    fn accepts(&self, input: &[u8]) -> bool {
        self.size.is_none_or(|size| size == input.len())
    }

    fn guess(&self, input: &mut Vec<u8>) {
        if self.are_commands {
            input.clone_from(&self.idle);
        }
    }

    fn fields(&self, _: &[u8]) -> Vec<Field> {
        self.fields.clone()
    }
}
