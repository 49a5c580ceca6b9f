"""Small tools that several subpackages need."""
