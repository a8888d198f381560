"""Exercises as they are written for interviews, with type hints and a class called Solution."""

import bisect
import heapq
import random
import sys
from collections import Counter, defaultdict
from functools import cache

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0


class ListNode:
    def __init__(self, val=0, next=None):
        self.val = val
        self.next = next


class Solution:
    def longest_unique(self, s: str) -> int:
        last, start, best = {}, 0, 0
        for i, ch in enumerate(s):
            if ch in last and last[ch] >= start:
                start = last[ch] + 1
            last[ch] = i
            best = max(best, i - start + 1)
        return best

    def three_sum(self, nums: list[int]) -> list[list[int]]:
        nums, found = sorted(nums), []
        for i in range(len(nums) - 2):
            if i > 0 and nums[i] == nums[i - 1]:
                continue
            lo, hi = i + 1, len(nums) - 1
            while lo < hi:
                total = nums[i] + nums[lo] + nums[hi]
                if total == 0:
                    found.append([nums[i], nums[lo], nums[hi]])
                if total <= 0:
                    lo += 1
                else:
                    hi -= 1
        return found

    def group_anagrams(self, words: list[str]) -> list[list[str]]:
        groups = defaultdict(list)
        for word in words:
            groups["".join(sorted(word))].append(word)
        return list(groups.values())

    def longest_increasing(self, nums: list[int]) -> int:
        tails = []
        for num in nums:
            i = bisect.bisect_left(tails, num)
            if i == len(tails):
                tails.append(num)
            else:
                tails[i] = num
        return len(tails)

    def coin_change(self, coins: list[int], amount: int) -> int:
        dp = [0] + [float("inf")] * amount
        for value in range(1, amount + 1):
            for coin in coins:
                if coin <= value:
                    dp[value] = min(dp[value], dp[value - coin] + 1)
        return dp[amount] if dp[amount] != float("inf") else -1

    def edit_distance(self, a: str, b: str) -> int:
        @cache
        def go(i, j):
            if i == len(a) or j == len(b):
                return len(a) - i + len(b) - j
            if a[i] == b[j]:
                return go(i + 1, j + 1)
            return 1 + min(go(i + 1, j), go(i, j + 1), go(i + 1, j + 1))

        return go(0, 0)

    def top_k(self, nums: list[int], k: int) -> list[int]:
        counts = Counter(nums)
        return heapq.nlargest(k, counts, key=counts.get)

    def reverse_list(self, head: ListNode) -> ListNode:
        previous = None
        while head:
            head.next, previous, head = previous, head, head.next
        return previous

    def subsets(self, nums: list[int]) -> list[list[int]]:
        result, path = [], []

        def backtrack(start):
            result.append(path[:])
            for i in range(start, len(nums)):
                path.append(nums[i])
                backtrack(i + 1)
                path.pop()

        backtrack(0)
        return result


random.seed(1)
solution = Solution()
for _ in range(max(1, round(550 * SCALE))):
    nums = [random.randint(-1000, 1000) for _ in range(4000)]
    text = "".join(random.choice("abcdefghijklm") for _ in range(4000))
    head = None
    for num in nums:
        head = ListNode(num, head)
    print(
        solution.longest_unique(text),
        len(solution.three_sum(nums[:350])),
        len(solution.group_anagrams([text[i : i + 4] for i in range(3000)])),
        solution.longest_increasing(nums),
        solution.coin_change([7, 19, 43, 101, 211], 3000 + nums[0]),
        solution.edit_distance(text[:70], text[70:140]),
        solution.top_k(nums, 2),
        solution.reverse_list(head).val,
        len(solution.subsets(nums[:12])),
    )
