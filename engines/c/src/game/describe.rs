//! The functions with which `describe` lists the fields of a state.

use std::borrow::Cow;
use std::ffi::c_char;

use instep_sim::inspect::{Value, to_value};

use super::call::{Output, answer};
use crate::boundary::arguments;
use crate::boundary::error::{Result, bad_argument};
use crate::{InstepCall, InstepResult};

/// Well below the nesting that the check can send to its second process.
const MOST_DEPTH: usize = 64;

type Name = Cow<'static, str>;

/// A record or a list that has not been ended.
#[derive(Default)]
struct Group {
    name: Name,
    is_list: bool,
    items: Vec<(Name, Value)>,
}

impl Group {
    fn into_value(self) -> Value {
        match self.is_list {
            true => Value::List(self.items.into_iter().map(|(_, item)| item).collect()),
            false => Value::Record(self.items.into()),
        }
    }
}

/// A state's tree, as far as it has been described.
#[derive(Default)]
pub(crate) struct Tree {
    root: Group,
    open: Vec<Group>,
}

impl Tree {
    /// Groups that were left open end here.
    pub fn finish(mut self) -> Value {
        while self.end().is_ok() {}
        self.root.into_value()
    }

    fn innermost(&mut self) -> &mut Group {
        self.open.last_mut().unwrap_or(&mut self.root)
    }

    unsafe fn name(&mut self, name: *const c_char) -> Result<Name> {
        match self.innermost().is_list {
            true => Ok(Name::default()),
            false => Ok(unsafe { arguments::text(name, "the field's name") }?.to_owned().into()),
        }
    }

    unsafe fn add(&mut self, name: *const c_char, value: Value) -> Result {
        let name = unsafe { self.name(name) }?;
        self.innermost().items.push((name, value));
        Ok(())
    }

    unsafe fn begin(&mut self, name: *const c_char, is_list: bool) -> Result {
        if self.open.len() == MOST_DEPTH {
            return Err(bad_argument(format!("fields nest at most {MOST_DEPTH} deep")));
        }
        let name = unsafe { self.name(name) }?;
        self.open.push(Group { name, is_list, items: Vec::new() });
        Ok(())
    }

    fn end(&mut self) -> Result {
        let mut group = self.open.pop().ok_or_else(|| bad_argument("no record or list is open"))?;
        let name = std::mem::take(&mut group.name);
        self.innermost().items.push((name, group.into_value()));
        Ok(())
    }
}

fn with_tree(call: *mut InstepCall, body: impl FnOnce(&mut Tree) -> Result) -> InstepResult {
    answer(call, |output| match output {
        Output::Fields(tree) => body(tree),
        _ => Err(bad_argument("only `describe` lists fields")),
    })
}

/// In `describe`: adds an integer. In a list, here and below, `name` is not read.
///
/// Threads: the callback's. Memory: `name` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_field_int(
    call: *mut InstepCall,
    name: *const c_char,
    value: i64,
) -> InstepResult {
    with_tree(call, |tree| unsafe { tree.add(name, to_value(&value)) })
}

/// In `describe`: adds a float.
///
/// Threads: the callback's. Memory: `name` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_field_float(
    call: *mut InstepCall,
    name: *const c_char,
    value: f64,
) -> InstepResult {
    with_tree(call, |tree| unsafe { tree.add(name, to_value(&value)) })
}

/// In `describe`: adds text.
///
/// Threads: the callback's. Memory: `name` and `value` are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_field_text(
    call: *mut InstepCall,
    name: *const c_char,
    value: *const c_char,
) -> InstepResult {
    with_tree(call, |tree| unsafe {
        tree.add(name, Value::Text(arguments::text(value, "the field's text")?.into()))
    })
}

/// In `describe`: begins a record, which takes named fields until `instep_field_end`.
///
/// Threads: the callback's. Memory: `name` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_field_record(
    call: *mut InstepCall,
    name: *const c_char,
) -> InstepResult {
    with_tree(call, |tree| unsafe { tree.begin(name, false) })
}

/// In `describe`: begins a list, which takes items until `instep_field_end`.
///
/// Threads: the callback's. Memory: `name` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_field_list(
    call: *mut InstepCall,
    name: *const c_char,
) -> InstepResult {
    with_tree(call, |tree| unsafe { tree.begin(name, true) })
}

/// In `describe`: ends the innermost record or list.
///
/// Threads: the callback's. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_field_end(call: *mut InstepCall) -> InstepResult {
    with_tree(call, Tree::end)
}
