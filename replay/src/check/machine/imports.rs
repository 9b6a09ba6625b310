//! Points this process's calls of some C functions elsewhere.
//!
//! A program calls a shared library through a table of addresses that the loader has filled in.
//! This writes other addresses into the tables of the program and of its libraries.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use libc::{Elf64_Rela, Elf64_Sym, dl_phdr_info};

/// A C function's name, and the function that is to be called in its place.
pub(super) type Redirection = (&'static CStr, *const ());

/// The tags of an ELF file's dynamic section.
const END: u64 = 0;
const NAMES: u64 = 5;
const SYMBOLS: u64 = 6;
/// The place and the size of each list of relocations: those of data, and those of calls.
const RELOCATIONS: [(u64, u64); 2] = [(7, 8), (23, 2)];

/// # Safety
///
/// Each function must have the signature of the one that it replaces.
pub(super) unsafe fn redirect(mut all: &[Redirection]) {
    unsafe extern "C" fn each(file: *mut dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded file, and `all` is what is passed below.
        unsafe { redirect_in(&*file, *all.cast()) };
        0
    }
    // SAFETY: `all` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut all).cast()) };
}

/// The loader has checked and used the tables that this reads.
unsafe fn redirect_in(file: &dl_phdr_info, all: &[Redirection]) -> Option<()> {
    let segments = unsafe { slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into()) };
    let dynamic = segments.iter().find(|segment| segment.p_type == libc::PT_DYNAMIC)?;
    let entries = (file.dlpi_addr + dynamic.p_vaddr) as *const [u64; 2];
    let value = |wanted| {
        let entries = (0..).map(|index| unsafe { *entries.add(index) });
        entries.take_while(|&[tag, _]| tag != END).find(|&[tag, _]| tag == wanted).map(|it| it[1])
    };
    // The loader leaves offsets where it cannot write, and else makes them addresses.
    let address =
        |tag| value(tag).map(|at| if at < file.dlpi_addr { at + file.dlpi_addr } else { at });
    let (names, symbols) =
        (address(NAMES)? as *const c_char, address(SYMBOLS)? as *const Elf64_Sym);
    for (place, bytes) in RELOCATIONS {
        let Some((place, bytes)) = address(place).zip(value(bytes)) else { continue };
        let count = bytes as usize / size_of::<Elf64_Rela>();
        for relocation in unsafe { slice::from_raw_parts(place as *const Elf64_Rela, count) } {
            let symbol = unsafe { &*symbols.add((relocation.r_info >> 32) as usize) };
            let name = unsafe { CStr::from_ptr(names.add(symbol.st_name as usize)) };
            let is_imported = symbol.st_shndx == 0;
            if let Some((_, function)) = all.iter().find(|(of, _)| is_imported && *of == name) {
                unsafe { overwrite((file.dlpi_addr + relocation.r_offset) as *mut _, *function) };
            }
        }
    }
    Some(())
}

unsafe fn overwrite(slot: *mut *const (), function: *const ()) {
    unsafe {
        let page = libc::getauxval(libc::AT_PAGESZ) as usize;
        let start = slot.map_addr(|at| at / page * page).cast();
        if libc::mprotect(start, page, libc::PROT_READ | libc::PROT_WRITE) == 0 {
            slot.write(function);
        }
    }
}
