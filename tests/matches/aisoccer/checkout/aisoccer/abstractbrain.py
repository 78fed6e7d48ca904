SEEN = (
    *("my_players_pos", "my_players_vel", "opp_players_pos", "opp_players_vel"),
    *("ball_pos", "ball_vel", "my_score", "opp_score", "game_time"),
)


class AbstractBrain:
    def move(self, *seen):
        vars(self).update(zip(SEEN, seen, strict=True))
        return self.do_move()

    def on_goal_scored(self, colour, info):
        pass

    def on_goal_conceded(self, colour, info):
        pass
