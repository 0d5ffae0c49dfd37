/* The verdicts that the simulator does not reach or cannot fault: it has no Java brokers, and forgives a sure loss. */
#include "controller/verdict.h"
#include "tests/unit/unit.h"

enum { OUTSIDER, MEMBER };

#define LOG_OF(standing_, end, ...) \
    (&(Testimony){.standing = standing_, .end_offset = end, .epochs = {&(TestifiedEpoch){0}, end > 0}, __VA_ARGS__})

static void assert_verdict(Witness first, Witness second, bool is_patient, Finding finding, int32_t best)
{
    Verdict verdict = verdict_reach((Witnesses){(Witness[]){first, second}, 2}, is_patient);
    ck_assert_int_eq(verdict.finding, finding);
    ck_assert_int_eq(verdict.best, best);
}

TEST(verdict, a_java_broker_leads_if_it_was_in_sync_and_is_otherwise_only_the_better_guess)
{
    Witness emptied = {1, MEMBER, WITNESS_HEARD, LOG_OF(STANDING_MISSING, 0)};
    assert_verdict(emptied, (Witness){2, MEMBER, WITNESS_MUTE}, true, FINDING_PROVEN, 2);
    assert_verdict(emptied, (Witness){2, OUTSIDER, WITNESS_MUTE}, false, FINDING_INCOMPLETE, 2);
}

TEST(verdict, a_member_that_was_killed_waits_only_briefly_for_the_others)
{
    Witness killed = {1, MEMBER, WITNESS_HEARD, LOG_OF(STANDING_KILLED, 10)};
    assert_verdict(killed, (Witness){2, OUTSIDER, WITNESS_ABSENT}, true, FINDING_INCOMPLETE, 1);
    assert_verdict(killed, (Witness){2, OUTSIDER, WITNESS_ABSENT}, false, FINDING_PROVEN, 1);
    assert_verdict(killed, (Witness){2, OUTSIDER, WITNESS_MUTE}, false, FINDING_PROVEN, 1);
}

TEST(verdict, nobody_leads_with_less_than_is_known_to_be_committed)
{
    Witness cut = {1, MEMBER, WITNESS_HEARD, LOG_OF(STANDING_SHORT, 5, .committed_offset = 10)};
    assert_verdict(cut, (Witness){2, OUTSIDER, WITNESS_HEARD, LOG_OF(STANDING_INTACT, 9)}, true, FINDING_LOST, 2);
    assert_verdict(cut, (Witness){2, OUTSIDER, WITNESS_HEARD, LOG_OF(STANDING_INTACT, 10)}, true, FINDING_PROVEN, 2);
}

TEST(verdict, an_outsider_replaces_a_missing_log_only_if_no_record_was_committed_by_one_replica)
{
    Witness emptied = {1, MEMBER, WITNESS_HEARD, LOG_OF(STANDING_MISSING, 0)};
    Witness backed = {2, OUTSIDER, WITNESS_HEARD, LOG_OF(STANDING_INTACT, 9, .min_insync_replicas = 2)};
    Witness unbacked = {2, OUTSIDER, WITNESS_HEARD, LOG_OF(STANDING_INTACT, 9, .min_insync_replicas = 1)};
    assert_verdict(emptied, backed, true, FINDING_PROVEN, 2);
    assert_verdict(emptied, unbacked, true, FINDING_UNBACKED, 2);
}

TEST(verdict, outsiders_that_differ_beyond_what_the_members_have_prove_nothing)
{
    Testimony later = *LOG_OF(STANDING_INTACT, 8);
    later.epochs.items = (TestifiedEpoch[]){{0, 0}, {1, 6}};
    later.epochs.count = 2;
    Witness witnesses[] = {{1, MEMBER, WITNESS_HEARD, LOG_OF(STANDING_UNSURE, 5)},
                           {2, OUTSIDER, WITNESS_HEARD, LOG_OF(STANDING_INTACT, 9)},
                           {3, OUTSIDER, WITNESS_HEARD, &later}};
    Verdict verdict = verdict_reach((Witnesses){witnesses, 3}, false);
    ck_assert_int_eq(verdict.finding, FINDING_DIVERGED);
    ck_assert_int_eq(verdict.best, 3);
}
