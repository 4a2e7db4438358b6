"""Write a lesson of your own, from states of the Playground."""

from hierviz.ui.learn.writer import writer_of
from hierviz.ui.learn.writing import writing
from hierviz.ui.page import open_page

writing(open_page("write", writer_of))
