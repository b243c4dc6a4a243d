"""The words by which a person's name is told from other capitalised words.

They are kept here and not taken from a library, whose next version would change a log's cases.
Names are spelt without accents.
"""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


GIVEN = _set("""
Aaliyah Aarav Aaron Abby Abdul Abdullah Abhishek Abigail Abraham Adebayo Aditi Aditya Adrian Adriana
Adrien Adrienne Agnes Agnieszka Ahmad Ahmed Aidan Aiden Aiko Aimee Aisha Ajay Akash Akira Akshay
Alain Alan Alana Albert Alberto Alejandra Alejandro Aleksander Aleksandr Aleksandra Alessandro
Alessia Alex Alexander Alexandra Alexandre Alexei Alexis Alfonso Alfred Alfredo Ali Alice Alicia
Alina Alison Allison Alvaro Alvin Alyssa Amanda Amara Amelia Amelie Amina Amir Amit Amy Ana Anand
Ananya Anastasia Anders Andre Andrea Andreas Andrei Andres Andrew Andrzej Andy Angela Angelica
Angelo Angie Anika Anil Anita Anja Anjali Ankit Ann Anna Anne Annette Annie Anthony Antoine Anton
Antonia Antonio Anya Aparna Ariana Arjun Armando Arnaud Arnold Arthur Arturo Arun Asha Ashley Ashok
Ashwin Astrid Audrey Ava Ayesha Ayse Barbara Barry Beatrice Beatriz Becky Bella Ben Benjamin Bernard
Bernardo Bernd Beth Bethany Betty Beverly Bianca Bilal Billy Bjorn Blanca Bob Bobby Bonnie Boris
Brad Bradley Brandon Brenda Brendan Brent Brett Brian Brianna Bridget Brooke Bruce Bruno Bryan Bryce
Caitlin Caleb Callum Calvin Cameron Camila Camille Carl Carla Carlo Carlos Carly Carmen Carol
Caroline Carolyn Carrie Carsten Catherine Cathy Cecilia Cedric Celia Cesar Charlene Charles Charlie
Cheryl Chiara Chidi Chinedu Chloe Chris Christa Christina Christine Christoph Christopher Christy
Cindy Claire Clara Clarence Claudia Clifford Cody Colin Colleen Connie Connor Corey Courtney Craig
Cristian Cristina Curtis Cynthia Dalia Damian Dan Dana Daniel Daniela Danielle Danny Daria Darius
Darlene Darrell Darren Darryl Dave David Davide Deanna Debbie Deborah Debra Deepa Deepak Denis
Denise Dennis Derek Desiree Devin Diana Diane Diego Dieter Dimitri Dinesh Dirk Divya Dmitri Dmitry
Dolores Dominic Dominik Dominique Donald Donna Doris Dorothy Doug Douglas Duncan Dustin Dwayne Dylan
Eddie Edgar Edith Edna Eduardo Edward Edwin Eileen Ekaterina Elaine Eleanor Elena Eli Elias Elijah
Elisa Elisabeth Elise Eliza Elizabeth Ella Ellen Ellie Elliot Elliott Emanuel Emeka Emil Emilia
Emilio Emily Emma Emmanuel Emre Enrico Enrique Eric Erica Erik Erika Erin Ernest Ernesto Erwin
Esteban Esther Ethan Etienne Eva Evan Evelyn Ewa Fabian Fabio Faisal Farah Fatima Fatma Federico
Felicia Felipe Felix Fernanda Fernando Filip Filippo Fiona Florian Frances Francesca Francesco
Francis Francisco Francois Franz Fred Frederic Frederick Freya Gabriel Gabriela Gabrielle Gail
Gareth Garrett Gary Gaurav Gavin Geoffrey Georg George Gerald Gerard Gerardo Gerhard Giacomo Gianni
Gilbert Gillian Gina Giorgio Giovanni Giulia Giuseppe Glenn Gloria Gordon Graham Greg Gregory Greta
Guadalupe Guillaume Guillermo Gustavo Gwen Hailey Hamza Hana Hanna Hannah Hans Harold Harriet Harry
Haruto Hasan Hassan Heather Hector Heidi Heinz Helen Helga Henri Henrik Henry Herbert Hiroshi Howard
Hussain Hussein Ian Ibrahim Ignacio Igor Imani Imran Ines Ingrid Irene Irina Isaac Isabel Isabella
Isabelle Isaiah Isha Ivan Ivana Jackie Jacob Jacqueline Jacques Jaime Jake Jakub Jamal James Jamie
Jane Janet Janice Jared Jason Javier Jeanette Jeanne Jeff Jeffrey Jen Jenna Jennifer Jenny Jens
Jeremy Jerome Jerry Jesse Jessica Jill Jim Jimmy Joan Joanna Joanne Joao Joaquin Jocelyn Jodie Joe
Joel Johan Johann Johanna Johannes John Johnny Jon Jonas Jonathan Jorge Jose Josef Joseph Josephine
Josh Joshua Joyce Juan Juana Judith Judy Julian Juliana Julie Julien Julio Jurgen Justin Kara Karen
Karim Karin Karina Karl Karthik Katarzyna Kate Katelyn Katharina Katherine Kathleen Kathryn Kathy
Katie Katrina Kavya Kayla Kayleigh Keisha Keith Kelly Kelsey Ken Kendra Kenji Kenneth Kerry Kevin
Khadija Khalid Kieran Kimberly Kiran Kirsten Kirsty Klaus Kofi Krista Kristen Kristin Kristina
Kristy Krzysztof Kurt Kwame Kyle Lakshmi Lara Larry Lars Laura Lauren Laurent Lawrence Layla Leah
Leandro Leila Lena Leo Leon Leonard Leonardo Leslie Leticia Liam Lillian Linda Lindsay Lindsey Lisa
Liz Lorenzo Lori Lorraine Louis Louise Luca Lucas Lucia Luciana Lucy Luigi Luis Luisa Luiz Lukas
Luke Lydia Lynda Lynn Mackenzie Madeline Magdalena Maggie Mahmoud Malcolm Malik Manish Manoj Manuel
Manuela Marc Marcel Marcela Marcelo Marcia Marcin Marco Marcos Marcus Marek Margaret Margarita Maria
Mariam Mariana Marianne Marie Marilyn Mario Marisa Mariusz Markus Marlene Marta Martha Martin
Martina Marvin Mary Maryam Mateo Mathieu Matt Matteo Matthew Matthias Maureen Maurice Mauricio Meera
Megan Meghan Mehmet Mei Melanie Melinda Melissa Melvin Meredith Mia Michael Michaela Michal Michel
Michele Michelle Miguel Mike Mikhail Mila Mindy Miranda Miriam Mohamed Mohammad Mohammed Mohit Molly
Monica Monika Monique Muhammad Mustafa Nadia Nancy Naomi Natalia Natalie Natasha Nathalie Nathan
Nathaniel Naveen Neha Neil Ngozi Nicholas Nick Nicola Nicolas Nicole Nigel Nikhil Nikita Nikolai
Nikolas Nils Nina Nisha Nitin Noah Noor Nora Norma Norman Olga Oliver Olivia Olivier Omar Owen Pablo
Paige Pamela Paola Paolo Patricia Patrick Paul Paula Pauline Paulo Pavel Pawel Pedro Peggy Penelope
Pete Peter Petra Phil Philip Philippe Phillip Phoebe Pierre Pieter Piotr Pooja Pradeep Prakash
Pranav Preeti Priya Priyanka Rachael Rachel Rafael Rahul Rainer Raj Rajesh Rakesh Ralph Ramesh Ramon
Randy Raquel Rashid Raul Ravi Raymond Rebecca Reginald Renata Renee Reza Rhonda Ricardo Riccardo
Richard Rick Ricky Rishi Rita Robert Roberta Roberto Rodney Rodrigo Roger Rohan Rohit Roland Ron
Ronald Rosa Ross Roy Ruben Russell Ruth Ryan Sabine Sabrina Sachin Sally Salma Salvatore Sam
Samantha Sameer Samir Samira Samuel Sandeep Sandra Sanjay Sara Sarah Scott Sean Sebastian Sergei
Sergey Sergio Seth Shane Shannon Sharon Shaun Shawn Sheila Shelly Shirley Shreya Siddharth Silvia
Simon Simone Siobhan Sneha Sonia Sophia Sophie Spencer Stacey Stacy Stanley Stefan Stefanie Stefano
Stella Stephane Stephanie Stephen Steve Steven Stuart Sunil Sunita Suresh Susan Susana Susanne
Suzanne Sven Svetlana Swati Sylvia Tabitha Takashi Tamara Tammy Tanvi Tanya Tara Tariq Tatiana Ted
Teresa Terry Theo Theodore Theresa Thiago Thierry Thomas Tim Timothy Tina Tobias Toby Todd Tom Tomas
Tomasz Tommy Toni Tony Tonya Tracy Trevor Tyler Ursula Usman Valentina Valeria Valerie Vanessa Varun
Vera Veronica Vicki Vicky Victor Vijay Vikram Viktor Vincent Vinod Vishal Vivek Vivian Vladimir
Walter Wanda Wayne Wei Wendy Wesley William Wojciech Wolfgang Xavier Yash Yasmin Yolanda Youssef
Yuki Yuri Yusuf Yvette Yvonne Zach Zachary Zainab Zoe Zoey
""")
SURNAMES = _set("""
Adams Adeyemi Agarwal Aguilar Allen Almeida Alvarez Alves Anderson Andersson Armstrong Bailey Baker
Banerjee Barbosa Barnes Bauer Becker Bennett Bianchi Brooks Bryant Burke Campbell Carter Carvalho
Castillo Castro Chan Chang Chapman Chavez Chen Choi Chowdhury Clark Clarke Cohen Coleman Collins
Cooper Costa Cox Cruz Cunningham Davies Davis Delgado Desai Diaz Dixon Dubois Duffy Edwards Esposito
Evans Ferguson Fernandez Ferreira Fischer Fisher Flores Fowler Garcia Gomes Gomez Gonzales Gonzalez
Griffin Gupta Gutierrez Hansen Harris Harrison Hayes Henderson Hernandez Herrera Hoffmann Holmes
Huang Hughes Hussain Ivanov Ivanova Iyer Jensen Jimenez Johansson Johnson Jones Joshi Kapoor Kaur
Khan Kim Koch Kowalski Kulkarni Kumar Lambert Lee Lewis Li Lim Lin Liu Lopez Marshall Martinez
Matthews Medina Mehta Mendoza Mensah Meyer Miller Mishra Mitchell Moore Morales Moreau Moreno Morris
Muller Murphy Myers Nair Nakamura Nelson Nguyen Nielsen Novak Nowak O'Brien O'Connor Okafor Oliveira
Olson Ortiz Owens Palmer Parker Patel Pereira Perez Perry Peterson Petrov Pham Phillips Powell
Rahman Ramirez Ramos Rao Reddy Reyes Reynolds Ribeiro Richardson Richter Rivera Roberts Robertson
Robinson Rodrigues Rodriguez Rogers Romano Romero Rossi Ruiz Russo Sanchez Sanders Santos Sato
Schmidt Schneider Shah Sharma Silva Simmons Simpson Singh Smith Souza Stevens Stewart Sullivan
Takahashi Tanaka Taylor Thompson Torres Tran Turner Vargas Verma Wagner Walker Wallace Walsh Wang
Watanabe Webb Weber Williams Wilson Wong Wright Wu Xu Yadav Yamamoto Yang Yilmaz Zhang Zhao Zhou
""")
MONTHS = "January February March April May June July August September October November December"
PLACES_AND_MONTHS = _set("""
April August Aurora Austin Brittany Carolina Chad Charlotte Chelsea Dakota Dallas Eugene Florence
Georgia Helena Jackson Jan Jordan June Lincoln Logan Madison May Paris Regina Savannah Sofia Sydney
Victoria Virginia
""")
AMBIGUOUS_GIVEN = PLACES_AND_MONTHS | _set("""
Ada Adam Amber Angel Art Autumn Bill Blake Casey Cassandra Chase Christian Cliff Cole Crystal Daisy
Dale Dawn Dean Don Drew Earl Eve Faith Frank Gene Grace Grant Guy Harper Hazel Holly Hope Hugo
Hunter Iris Ivy Jack Jade Jasmine Jasper Jay Jean Joy Julia Kai Lily Luna Marina Mark Mason Max Maya
Mercedes Miles Morgan Oscar Pat Pearl Penny Quinn Ray Rich Riley Rob Robin Rose Ruby Sandy Sue
Summer Tiffany Travis Violet Warren Will
""")
"""Also a word, a place or a product."""
AMBIGUOUS = AMBIGUOUS_GIVEN | _set("""
Bell Best Bird Black Brown Bush Case Cash Church Cook Cross Da Day De Di English Field Ford Fox
Frost Gold Good Gray Green Grey Hall Hamilton Hill Hilton House Houston Jenkins King La Lane Le
Little London Long Love Ma Page Park Price Read Reed Rice Sharp Short Snow Stone Strong Swift Van
Von Ward Washington Wells West White Wolf Wood York Young
""")
"""A name only where its surroundings show it."""
BEFORE_A_PLACE = _set("""
San Santa Santo Sao Saint St Los Las Lake Mount Mt Port Fort Cape Costa Rio Hotel Hurricane Storm
Project Operation Apache Amazon Google Microsoft Adobe Monte The
""")
AFTER_A_PLACE = _set("""
Airport International Street St Avenue Ave Road Rd Boulevard Drive Square Bridge Station Terminal
Island Islands Bay Beach River Lake Falls Valley County City Springs Heights University College
School Academy Institute Hospital Clinic Museum Gallery Library Center Centre Theatre Theater
Stadium Arena Tower Hotel Inn Resort Cafe Restaurant Market Foundation Award Prize Act Company Co
Inc Ltd Corp Group Bank Airlines Airways Collection Edition Series Pro Mini Plus License Arbor
""")
"""These end the name of a place, an organisation or a product."""
ORDINARY = (_set(MONTHS) - AMBIGUOUS) | _set("""
Monday Tuesday Wednesday Thursday Friday Saturday Sunday Today Tomorrow Yesterday About After Again
All Also Am An And Any Are As At Be Because Before Both But By Can Could Did Do Does Each For From
Had Has Have He Her Here His How If In Is It Its Just Let Me My No Not Now Of Oh Ok Okay On Once One
Only Or Our Please She Should Since So Some Sorry Sure That The Their Them Then There These They
This Those To Up Us Was We Were What When Where Which While Who Why With Would Yes You Your Hi Hey
Hello Dear Thanks Thank Regards Cheers Welcome Sincerely Mr Mrs Ms Mx Dr Prof Miss Sir Madam Doctor
Professor Mom Mum Dad Aunt Uncle Add Ask Call Check Contact Email Find Get Give Invite Meet Message
Remind Remove See Send Sent Show Tell Text Update Use Account Admin Agent Assistant Author Bot Chat
Client Code Customer Data Date Developer Director Engineer Error Everybody Everyone Example File
Folks Friend Friends Guest Guys Help Hiring Committee Manager Member Name New Note Number Order
Passenger Patient Phone Sales Senior Server Service Staff Subject Support System Team Test User
Valued World Basic Business Economy Premium Silver Platinum American British Canadian Chinese French
German Indian Italian Japanese Mexican Spanish Alexa Android Apple Claude Codex Copilot Cursor
Docker Gemini Java Kitty Linux Pepper Python React Rust Siri Slack Windows Vegan Vegetarian
Muslim Hindu Bye Goodbye Great Perfect Awesome Done Enjoy Urgent Actually However Unfortunately
""")
"""Capitalised often enough beside a name, or where one might stand."""
