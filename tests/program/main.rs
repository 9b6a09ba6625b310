//! Tests of the `instep` program as a whole.
