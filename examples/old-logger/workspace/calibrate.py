"""Turns a river logger's raw counts into water levels, with the formula of its newest firmware."""

import argparse
import csv
import subprocess

from packaging import version


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def level(formula, counts):
    # The maker publishes its formulas for bc.
    program = "x = %s; v = %s; scale = 3; v / 1\n" % (counts, formula)
    return float(subprocess.check_output(["bc", "-l"], input=program, text=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readings", help="a CSV file with the columns time and counts")
    readings = rows(parser.parse_args().readings)
    newest = max(rows("firmware.csv"), key=lambda row: version.parse(row["firmware"]))
    print("time,metres")
    for reading in readings:
        print("%s,%.3f" % (reading["time"], level(newest["formula"], reading["counts"])))


if __name__ == "__main__":
    main()
