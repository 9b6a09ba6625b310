//! Damages real messages in a running match. Each eight bytes of input say where and how.

#![no_main]

#[path = "../../net/tests/net/mutation.rs"]
mod mutation;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mutations: Vec<_> = input.as_chunks().0.iter().take(32).map(|&it| it.into()).collect();
    mutation::survive(&mutations).unwrap();
});
