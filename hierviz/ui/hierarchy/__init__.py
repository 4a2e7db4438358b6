"""The Hierarchy page: the editor, tree files, kept trees and the check."""
