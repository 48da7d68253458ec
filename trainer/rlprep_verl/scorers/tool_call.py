from rlprep_verl.grade import Grade, Task


def grade(response: str, task: Task) -> Grade:
    raise NotImplementedError
