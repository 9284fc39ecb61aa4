"""The stored layout of each value, as msgspec structs that are separate from the domain types."""
