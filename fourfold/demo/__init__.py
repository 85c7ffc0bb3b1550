"""`fourfold demo`: a made-up shop, with its people, policies, past and scripted agent."""
