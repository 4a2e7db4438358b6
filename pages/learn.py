"""Short lessons, each beside its own live figure."""

from hierviz.ui.learn.lesson import lesson_step
from hierviz.ui.learn.lesson_list import lesson_list
from hierviz.ui.learn.student import student_of
from hierviz.ui.page import live, open_page
from hierviz.ui.shared.compiling import wait_for_kernels
from hierviz.ui.tab import this_tab

has_acted, is_arriving = bool(this_tab().pending), this_tab().page != "learn"
tab = open_page(
    "learn", student_of, lambda tab: student_of(tab).follow_address(has_acted=has_acted, is_arriving=is_arriving)
)
student = student_of(tab)
if student.place is None:
    lesson_list(tab)
else:
    student.set_stage(lacks_kernels=student.needs_fits and wait_for_kernels(student.state))
    live(lambda: lesson_step(tab), lambda: student.is_active, is_blank=student.stage.is_blank)
