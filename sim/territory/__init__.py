"""A free-for-all for land on a grid."""
