"""The ways in which a command ends early, each with its exit status."""


class JobError(Exception):
    """The job could not go on. Its message is all that the user needs to see."""

    exit_status = 1


class InputError(JobError, ValueError):
    """The user asked for something that cannot be done; nothing was changed."""

    exit_status = 2


class Stopped(JobError):
    """A signal or the time limit ended the job; the same command resumes it."""

    exit_status = 75
