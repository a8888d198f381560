"""A ledger that takes messy transfer requests, and rolls back the ones that raise."""

import random
import sys

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class LedgerError(Exception):
    pass


class UnknownAccount(LedgerError):
    pass


class InsufficientFunds(LedgerError):
    def __init__(self, account, missing):
        super().__init__(f"{account} is short by {missing}")
        self.missing = missing


class Transaction:
    def __init__(self, balances):
        self.balances = balances
        self.undo = []

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        if kind is not None:
            for account, balance in reversed(self.undo):
                self.balances[account] = balance
        return False

    def adjust(self, account, amount):
        try:
            balance = self.balances[account]
        except KeyError:
            raise UnknownAccount(account) from None
        if balance + amount < 0:
            raise InsufficientFunds(account, -amount - balance)
        self.undo.append((account, balance))
        self.balances[account] = balance + amount


def parse_amount(text):
    try:
        return int(text)
    except ValueError:
        return round(float(text))


def transfer(balances, request):
    source, target, amount = request.split()
    amount = parse_amount(amount)
    with Transaction(balances) as transaction:
        transaction.adjust(target, amount)
        transaction.adjust(source, -amount)


def make_request():
    n = random.randint(1, 900)
    amount = random.choices([str(n), f"{n}.75", "n/a", ""], weights=[80, 10, 5, 5])[0]
    return f"acct{random.randrange(105)} acct{random.randrange(105)} {amount}"


def main():
    random.seed(11)
    balances = {f"acct{n}": 1000 for n in range(100)}
    requests = [make_request() for _ in range(10_000)]
    failures = {}
    handled = succeeded = shortfall = 0
    for _ in range(max(1, round(650 * SCALE))):
        for request in requests:
            try:
                transfer(balances, request)
            except InsufficientFunds as error:
                shortfall += error.missing
            except (LedgerError, ValueError) as error:
                name = type(error).__name__
                failures[name] = failures.get(name, 0) + 1
            else:
                succeeded += 1
            finally:
                handled += 1
    print(f"{succeeded} of {handled} succeeded, shortfall {shortfall}, richest {max(balances.values())}")
    print(sorted(failures.items()))


if __name__ == "__main__":
    main()
