"""`guanchao antecedents`: necessity, NCA and fsQCA over a case table."""

from argparse import Namespace

from ..features.antecedents.case_files import analyze_case_file


def run_command(options: Namespace) -> None:
    """Analyse the cases in `options.file` and write the results to `options.out`."""
    print(*analyze_case_file(options.file, options.out, options.outcome, options.cutoff), sep="\n")
