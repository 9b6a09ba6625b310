//! Members that flood or send nonsense.
