"""The blend of corMNL and corLDA, for someone who only wants the best predictions."""
