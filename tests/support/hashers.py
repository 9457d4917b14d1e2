from django.contrib.auth.hashers import PBKDF2PasswordHasher


class QuickHasher(PBKDF2PasswordHasher):
    """Fast, and in the real format, so that a real `evalsite serve` accepts the tests' passwords."""

    iterations = 1

    def must_update(self, encoded):
        # A real server strengthens the hash at sign-in. Weakening it again would end that server's session.
        return False
